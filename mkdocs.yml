site_name: tagsift
site_description: Find wrong and missing tags, repair them, and measure the gain.

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - glossary.md
  - Guides:
      - auditing.md
      - review.md
      - vocabulary.md
      - opinion.md
      - own-evidence.md
      - findings.md
      - batches.md
      - model-file.md
      - notebooks.md
      - large-data.md
  - Reference:
      - outputs.md
      - files.md
      - features.md
      - api.md
      - sift.md
      - benchmarks.md
  - Research:
      - methods.md
      - papers.md
      - experiments.md
      - benchmark-files.md
  - contributing.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            heading_level: 3
            members: false
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

site_name: tagsift
site_description: Find the wrong tags in over-tagged data, and learn from the rest.

nav:
  - Home: index.md
  - Your own data:
      - auditing.md
      - review.md
      - own-evidence.md
      - files.md
      - features.md
      - model-file.md
      - large-data.md
      - folders.md
  - Methods:
      - methods.md
      - sift.md
      - papers.md
      - rivals.md
  - Research:
      - benchmark-files.md
      - experiments.md
      - reproducing.md
  - api.md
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
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

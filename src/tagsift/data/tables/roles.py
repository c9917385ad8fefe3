"""What each column is for: the id, the tags, the truth, a feature or nothing."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.finding_tags import find_tags, find_truth, holds_lists
from tagsift.data.tables.ids import choose_id, is_named_id, looks_like_id, names_a_group
from tagsift.data.tables.table import Table, as_text


@dataclass
class Roles:
    tags: list[str] = field(default_factory=list)
    truth: list[str] = field(default_factory=list)
    id: str | None = None
    text: list[str] = field(default_factory=list)
    # Features whose numbers are only names, such as a "shop_id".
    categories: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # Columns that are not used, with the reason.
    left_out: dict[str, str] = field(default_factory=dict)


def find_roles(table: Table, options: ReadOptions, trained: list[str]) -> Roles:
    """Obey the options and work out the rest. `trained` are a model's feature columns."""
    named = {
        flag: _resolve(table, getattr(options, flag), flag)
        for flag in ("tags", "truth", "text", "ignore")
    }
    named["id"] = _resolve(table, (options.id,) if options.id else (), "id")[:1]
    _check_apart(named, table)
    featuriser = options.trained.featuriser if options.trained else None
    if featuriser and not options.id:
        trained_id = names.same(featuriser.conventions.get("id", ""))
        named["id"] = [title for title in table.columns if names.same(title) == trained_id][:1]
    taken = {title for titles in named.values() for title in titles} | set(trained)
    roles = Roles(named["tags"], named["truth"], next(iter(named["id"]), None), named["text"])
    roles.ignored = named["ignore"]
    free = [title for title in table.columns if title not in taken]

    def take(titles: list[str], reason: str | None = None) -> list[str]:
        chosen = set(titles)
        roles.left_out |= {title: reason for title in free if reason and title in chosen}
        free[:] = [title for title in free if title not in chosen]
        return titles

    take(table.bookkeeping, "bookkeeping")
    named_ids = take([title for title in free if is_named_id(title, table.columns[title])])
    if not roles.truth and not table.voters:
        roles.truth = take(find_truth(table, free, roles.tags))
    if not roles.tags:
        roles.tags = take(find_tags(table, free, options))
    if not roles.truth and roles.tags and roles.tags[0] in table.answers:
        roles.truth = take([table.answers[roles.tags[0]]])
    take([*table.voters, *table.answers.values()], "another question")
    take([title for title in free if _names_tags(title)], "other tags")

    # A file's only other column is a feature, whatever it looks like.
    unnamed = [title for title in free if looks_like_id(title, table, is_alone=not named_ids)]
    ids = named_ids + (take(unnamed) if len(unnamed) < len(free) or roles.text or trained else [])
    if not (options.trained or table.voters):
        _check_one_row_an_item(table, [roles.id] if roles.id else named_ids, roles.tags, free)
    roles.id = roles.id or choose_id(ids, table)
    ids = [title for title in ids if title != roles.id]
    if not options.trained:
        roles.categories = [title for title in ids if names_a_group(title, table, roles.tags)]
    roles.left_out |= {title: "an id" for title in ids if title not in roles.categories}
    used = {*free, *roles.text, *roles.categories}
    roles.features = [title for title in table.columns if title in used]
    return roles


def _resolve(table: Table, given: tuple[str, ...], flag: str) -> list[str]:
    """The columns meant by names in any case, by lists such as ``a,b``, or by ``tag_*``."""

    def matching(name: str) -> list[str]:
        if name in table.columns:
            return [name]
        found = [title for title in table.columns if names.same(title) == names.same(name)]
        if len(found) > 1:
            raise InputError(f"{table.name}: --{flag} {name} may be {quoted(found)}. Spell it so.")
        if not found and "*" in name:
            pattern = name.strip().casefold().replace("[", "[[]")
            found = [title for title in table.columns if fnmatchcase(title.casefold(), pattern)]
        if not found and "," in name:
            found = [title for part in name.split(",") if part for title in matching(part)]
        if not found and name.isdecimal() and f"column {name}" in table.columns:
            found = [f"column {name}"]
        if not found:
            raise InputError(
                f"{table.name} has no column {name!r} (--{flag}). "
                f"Its columns are {quoted(table.columns, 20)}."
            )
        return found

    return list(dict.fromkeys(title for name in given for title in matching(name)))


def _check_apart(named: dict[str, list[str]], table: Table) -> None:
    flags: dict[str, str] = {}
    for flag, titles in named.items():
        for title in titles:
            if flags.setdefault(title, flag) != flag and {flag, flags[title]} != {"id", "ignore"}:
                raise InputError(
                    f"{table.name}: both --{flags[title]} and --{flag} name the column {title!r}. "
                    "Give it to one of them."
                )


def _names_tags(title: str) -> bool:
    """A second column of tags would give the answer away. A "price tag" would not."""
    pattern = r"(data_)?(tag|label)s?(_(names?|ids?|list|set|text|count))?"
    pattern += r"|\w+_(tags|labels)|(tags|labels)_\w+"
    return names.says(names.TRUTH, title) or bool(re.fullmatch(pattern, names.plain(title)))


def _check_one_row_an_item(
    table: Table, ids: list[str], tags: list[str], features: list[str]
) -> None:
    """A database join gives a row for each tag of an item, which would pass for rows of one tag."""
    if len(tags) > 1 or not features:
        return
    for title in ids:
        n_items = len(pc.unique(table.columns[title]))
        if not 1 < n_items < 0.8 * len(table) or holds_lists(table.columns[tags[0]]):
            continue
        cells = (as_text(table.columns[name]).to_pylist() for name in [title, *features[:5]])
        if len(set(zip(*cells, strict=True))) == n_items:
            raise InputError(
                f"{table.name}: rows with the same {title!r} are copies with one tag each. Give "
                f"each item one row that lists its tags, or use --ignore {title!r}."
            )

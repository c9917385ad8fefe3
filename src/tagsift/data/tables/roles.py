"""What each column is for: the id, the tags, the truth, a feature or nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from tagsift._errors import InputError
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.finding_tags import find_tags, find_truth
from tagsift.data.tables.ids import choose_id, is_named_id, looks_like_id, names_a_group
from tagsift.data.tables.items import names_items
from tagsift.data.tables.records import kind_of
from tagsift.data.tables.splits import holds_a_split
from tagsift.data.tables.table import Table

_FLAGS = ("tags", "truth", "text", "image", "ignore", "id", "split", "labeller")


@dataclass
class Roles:
    # These two are columns of `Table.tagged`.
    tags: list[str] = field(default_factory=list)
    labeller: str | None = None
    truth: list[str] = field(default_factory=list)
    id: str | None = None
    # The column by which several lines are one item.
    item: str | None = None
    split: str | None = None
    text: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    # Features whose numbers are only names, such as a "shop_id".
    categories: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # Columns that are not used, with the reason.
    left_out: dict[str, str] = field(default_factory=dict)

    def leave_out(self, titles: list[str], reason: str) -> None:
        """Take back features that the user did not ask for."""
        unasked = set(titles).difference(self.text, self.images)
        self.left_out |= {title: reason for title in self.features if title in unasked}
        self.features = [title for title in self.features if title not in unasked]


def find_roles(table: Table, options: ReadOptions, trained: list[str]) -> Roles:
    """Obey the options, then the export, and work out the rest. `trained` are a model's columns."""
    export, apart = table.export, table.export.answers
    roles = _given_roles(table, options)
    own = [*roles.tags, roles.labeller] if apart is None else []
    taken = {*own, *roles.truth, *roles.text, *roles.images, *roles.ignored, *trained}
    taken |= {roles.id, roles.split}
    free = [title for title in table.columns if title not in taken]

    def take(titles: list[str], reason: str | None = None) -> list[str]:
        chosen = set(titles)
        roles.left_out |= {title: reason for title in free if reason and title in chosen}
        free[:] = [title for title in free if title not in chosen]
        return titles

    take(export.bookkeeping, "bookkeeping")
    if pooled := take([title for title in free if holds_a_split(table.columns[title], title)]):
        table.notes.append(
            f"{quoted(pooled)} names training and test rows, and is no feature. "
            f"The parts are pooled, unless you give --split {pooled[0]!r}."
        )
    named_ids = take([title for title in free if is_named_id(title, table.columns[title])])
    if not roles.truth and not export.truths:
        unasked = [title for title in free if title not in export.questions]
        roles.truth = take(find_truth(table, unasked, roles.tags))
    if not roles.tags and apart is None:
        roles.tags = take(find_tags(table, free, options))
    elif not roles.tags:
        roles.tags = find_tags(
            table, [t for t in export.questions if t not in roles.ignored], options
        )
    if not roles.truth and roles.tags and roles.tags[0] in export.truths:
        roles.truth = take([export.truths[roles.tags[0]]])
    take(
        [*(export.questions if apart is None else []), *export.truths.values()], "another question"
    )
    take([title for title in free if _names_tags(title)], "other tags")
    if not (export.item or export.questions or apart is not None):
        _find_item(table, roles, named_ids, [*free, *trained], options)
        take([title for title in (roles.id, roles.labeller) if title])

    # A file's only other column is a feature, whatever it looks like.
    unnamed = [title for title in free if looks_like_id(title, table, is_alone=not named_ids)]
    has_others = roles.text or roles.images or trained or options.features is not None
    ids = named_ids + (take(unnamed) if len(unnamed) < len(free) or has_others else [])
    roles.id = roles.id or choose_id(ids, table)
    ids = [title for title in ids if title not in (roles.id, roles.labeller)]
    if not options.trained:
        roles.categories = [title for title in ids if names_a_group(title, table, roles.tags)]
    roles.left_out |= {title: "an id" for title in ids if title not in roles.categories}
    used = {*free, *roles.text, *roles.images, *roles.categories}
    roles.features = [title for title in table.columns if title in used]
    return roles


def _given_roles(table: Table, options: ReadOptions) -> Roles:
    named: dict[str, list[str]] = {}
    for flag in _FLAGS:
        given = getattr(options, flag) or ()
        holder = table.tagged if flag in ("tags", "labeller") else table
        titles = [*holder.columns, *(table.export.questions if flag == "ignore" else [])]
        named[flag] = resolve(
            holder.name, titles, [given] if isinstance(given, str) else given, flag
        )
    _check_apart(named, table)
    id, split, labeller = (next(iter(named[flag]), None) for flag in ("id", "split", "labeller"))
    featuriser = options.trained.featuriser if options.trained else None
    if featuriser and not id:
        trained_id = names.same(featuriser.conventions.get("id", ""))
        id = next((title for title in table.columns if names.same(title) == trained_id), None)
    found = [
        title for title in table.export.pictures if not any(title in t for t in named.values())
    ]
    return Roles(
        tags=named["tags"],
        labeller=labeller or table.export.labeller,
        truth=named["truth"],
        id=id or (table.export.id if table.export.id not in named["ignore"] else None),
        item=table.export.item,
        split=split,
        text=named["text"],
        images=named["image"] + found,
        ignored=named["ignore"],
    )


def resolve(where: str, titles: list[str], given: Iterable[str], flag: str) -> list[str]:
    """The columns meant by names in any case, by lists such as ``a,b``, or by ``tag_*``."""

    def matching(name: str) -> list[str]:
        if name in titles:
            return [name]
        found = [title for title in titles if names.same(title) == names.same(name)]
        if len(found) > 1:
            raise InputError(f"{where}: --{flag} {name} may be {quoted(found)}. Spell it so.")
        if not found and "*" in name:
            pattern = name.strip().casefold().replace("[", "[[]")
            found = [title for title in titles if fnmatchcase(title.casefold(), pattern)]
        if not found and "," in name:
            found = [title for part in name.split(",") if part for title in matching(part)]
        # Exports put words of their own around a name.
        forms = [f"column {name}", f"{name}.responses", f"responses.{name}", f"Answer.{name}"]
        if not (found := found or [t for t in [*forms, f"Input.{name}"] if t in titles][:1]):
            raise InputError(
                f"{where} has no column {name!r} (--{flag}). Its columns are {quoted(titles, 20)}."
            )
        return found

    return list(dict.fromkeys(title for name in given for title in matching(name)))


def _check_apart(named: dict[str, list[str]], table: Table) -> None:
    flags: dict[str, str] = {}
    for flag, titles in named.items():
        for title in titles:
            both = {flag, flags.setdefault(title, flag)}
            if len(both) > 1 and both not in ({"id", "ignore"}, {"id", "image"}):
                raise InputError(
                    f"{table.name}: both --{flags[title]} and --{flag} name the column {title!r}. "
                    "Give it to one of them."
                )


def _names_tags(title: str) -> bool:
    """A second column of tags would give the answer away. A "price tag" would not."""
    pattern = r"(data_)?(tag|label)s?(_(names?|ids?|list|set|text|count))?"
    pattern += r"|\w+_(tags|labels)|(tags|labels)_\w+"
    return names.says(names.TRUTH, title) or bool(re.fullmatch(pattern, names.plain(title)))


def _find_item(
    table: Table, roles: Roles, ids: list[str], features: list[str], options: ReadOptions
) -> None:
    """Set `roles.item`, and the labeller, if the table has several lines for an item."""
    people = [title for title in ids + features if names.says(names.LABELLER, title)]
    labeller = roles.labeller or next(iter(people), None)
    if not (roles.tags or labeller):
        return
    features = [t for t in [*features, *roles.text, *roles.images] if t not in (labeller, roles.id)]
    keys = [title for title in ids if title not in (labeller, roles.id)]
    keys += [title for title in features if names.says(names.MAYBE_ITEM, title)]
    if labeller and not (ids and set(ids) != {labeller}):
        keys += [title for title in features if kind_of(table.columns[title], title) == "text"]
    for key in [roles.id] if options.id and roles.id else [*filter(None, [roles.id]), *keys]:
        is_text = key in features and not names.says(names.MAYBE_ITEM, key)
        others = [title for title in features if title != key or is_text]
        is_needed = not others and options.features is None
        is_stated = options.id and options.labeller
        if is_stated or (not is_needed and names_items(table, key, others, roles.tags, labeller)):
            roles.item, roles.labeller = key, labeller
            roles.id = None if is_text else key
            return

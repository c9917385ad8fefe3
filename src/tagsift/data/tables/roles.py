"""What each column is for: the id, the tags, the truth, a feature or nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.features import ColumnKind
from tagsift.data.messages import quoted, shown
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import ids, names
from tagsift.data.tables.finding_tags import find_tags, find_truth
from tagsift.data.tables.items import holds_one_tag, names_items
from tagsift.data.tables.kinds import kind_of
from tagsift.data.tables.table import Column, Table, titles_of

# A second column of tags would give the answer away. A "price tag" would not.
_OTHER_TAGS = re.compile(
    r"(data_)?(tag|label)s?(_(names?|ids?|list|set|text|count))?|\w+_(tags|labels)|(tags|labels)_\w+"
)
_SPLIT = names.Names(r"(?:\w+_)?(?:split|subset|partition|fold)|set")
_PART = re.compile(
    r"(?:(?P<training>train(?:ing)?)|(?P<test>test(?:ing)?|hold_?out|held_?out)"
    r"|(?P<validation>val(?:id|idation|idate)?|dev(?:elopment)?|eval(?:uation)?))(?:_?set)?"
)


@dataclass
class Roles:
    # These two are columns of `Table.tagged`.
    tags: list[str]
    labeller: str | None
    truth: list[str]
    id: str | None
    # The column by which several lines are one item.
    item: str | None
    split: str | None
    ignored: list[str]
    # The kinds of feature that the cells do not settle.
    stated: dict[str, ColumnKind]
    # This table's column for each of a model's.
    trained: dict[str, str]
    features: list[str] = field(default_factory=list)
    # Columns that are not used, with the reason.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        truth = [f"Truth, for scoring only: {quoted(self.truth)} (--truth)."] if self.truth else []
        named = repr(self.id) if self.id else "none, so rows go by their number"
        return [*truth, f"Id: {named} (--id)."]

    def leave_out(self, titles: Iterable[str], reason: str) -> None:
        """Take back features that the user did not ask for."""
        unasked = {title for title in titles if self.stated.get(title) not in ("text", "image")}
        self.left_out |= {title: reason for title in self.features if title in unasked}
        self.features = [title for title in self.features if title not in unasked]


def find_roles(table: Table, options: ReadOptions) -> Roles:
    """Obey the options, then the export, and work out the rest."""
    export, is_apart = table.export, table.tagged is not table
    roles = _given_roles(table, options)
    taken = {roles.id, roles.split, *roles.truth, *roles.ignored, *roles.stated}
    taken |= {*roles.trained.values(), *([] if is_apart else [*roles.tags, roles.labeller])}
    free = table.select(title for title in table.columns if title not in taken)

    def take(columns: Iterable[object], reason: str = "") -> list[str]:
        chosen = dict.fromkeys(map(str, filter(None, columns)))
        roles.left_out |= {title: reason for title in titles_of(free) if reason and title in chosen}
        free[:] = [column for column in free if column.title not in chosen]
        return list(chosen)

    take(export.bookkeeping, "bookkeeping")
    if pooled := take(column for column in free if _holds_a_split(column)):
        table.notes.append(
            f"{quoted(pooled)} names training and test rows, and is no feature. "
            f"The parts are pooled, unless you give --split {pooled[0]!r}."
        )
    id_titles = take(column for column in free if ids.is_named_id(column))
    if not roles.truth and not export.truths:
        unasked = [column for column in free if column.title not in export.questions]
        roles.truth = take(find_truth(table, unasked, roles.tags))
    if not roles.tags and is_apart:
        asked = table.tagged.select(t for t in export.questions if t not in roles.ignored)
        roles.tags = titles_of(find_tags(table, asked, options))
    elif not roles.tags:
        roles.tags = take(find_tags(table, free, options))
    roles.truth = roles.truth or take(map(export.truths.get, roles.tags[:1]))
    take([*([] if is_apart else export.questions), *export.truths.values()], "another question")
    others = [
        c for c in free if c.title in names.TRUTH or _OTHER_TAGS.fullmatch(names.plain(c.title))
    ]
    take(others, "other tags")
    if not (export.item or export.questions or is_apart):
        _find_item(table, roles, id_titles, [*titles_of(free), *roles.trained.values()], options)
        take([roles.id, roles.labeller])

    # Codes of letters alone, such as stretches of DNA, may be all that there is to learn from.
    unnamed = [column for column in free if ids.looks_like_id(column, is_alone=not id_titles)]
    if unnamed == free and not (roles.stated or roles.trained) and options.features is None:
        unnamed = [column for column in free if not all(map(str.isalpha, column.sample(20)))]
    id_titles += take(unnamed)
    roles.id = roles.id or ids.choose_id(table.select(id_titles))
    for column in table.select(t for t in id_titles if t not in (roles.id, roles.labeller)):
        if not options.trained and ids.names_a_group(column, roles.tags):
            roles.stated[column.title] = "category"
        else:
            roles.left_out[column.title] = "an id"
    used = {*titles_of(free), *roles.stated}
    roles.features = [title for title in table.columns if title in used]
    return roles


def _given_roles(table: Table, options: ReadOptions) -> Roles:
    export = table.export
    flags: dict[str, str] = {}
    named: dict[str, list[str]] = {}
    for flag, given in options.columns.items():
        # With a file of annotations, --labeller names a column of that.
        given = () if flag == "labeller" and options.annotations is not None else given
        holder = table.tagged if flag in ("tags", "labeller") else table
        titles = [*holder.columns, *(export.questions if flag == "ignore" else [])]
        named[flag] = resolve(holder.name, list(dict.fromkeys(titles)), given, flag)
        for title in named[flag]:
            both = {flag, flags.setdefault(title, flag)}
            if len(both) > 1 and both not in ({"id", "ignore"}, {"id", "image"}):
                raise InputError(
                    f"{table.name}: both --{flags[title]} and --{flag} name the column {title!r}. "
                    "Give it to one of them."
                )
    id, split, labeller = (next(iter(named[flag]), None) for flag in ("id", "split", "labeller"))
    if options.featuriser and not id:
        learnt = names.same(options.featuriser.conventions.get("id", ""))
        id = next((title for title in table.columns if names.same(title) == learnt), None)
    pictures = [*named["image"], *(title for title in export.pictures if title not in flags)]
    stated: dict[str, ColumnKind] = dict.fromkeys(named["text"], "text")
    return Roles(
        tags=named["tags"],
        labeller=labeller or export.labeller,
        truth=named["truth"],
        id=id or (export.id if export.id not in named["ignore"] else None),
        item=export.item,
        split=split,
        ignored=named["ignore"],
        stated=stated | dict.fromkeys(pictures, "image"),
        trained=match_trained(table, options.trained if options.features is None else None),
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
        wrapped = (t for t in titles if t == f"column {name}" or names.WRAPPER.sub("", t) == name)
        if not (found := found or list(wrapped)[:1]):
            raise InputError(
                f"{where} has no column {name!r} (--{flag}). Its columns are {quoted(titles, 20)}."
            )
        return found

    return list(dict.fromkeys(title for name in given for title in matching(name)))


def match_trained(table: Table, trained: Trained | None) -> dict[str, str]:
    """This table's column for each of a model's, whatever their order and case."""
    if trained is None:
        return {}
    wanted = trained.featuriser.kinds if trained.featuriser else trained.feature_layout.get("names")
    alike = {names.same(names.WRAPPER.sub("", title)): title for title in table.columns}
    alike |= {spelt: title for title in table.columns for spelt in (names.same(title), title)}
    matched = {}
    for name in wanted or ():
        spellings = name, names.same(name), names.same(names.WRAPPER.sub("", name))
        matched[name] = next(filter(None, map(alike.get, spellings)), "")
    if not (trained.featuriser or any(matched.values())):
        return {}
    if missing := [name for name, title in matched.items() if not title]:
        raise InputError(
            f"{table.name} lacks the column {quoted(missing)}, which the model was trained with. "
            f"Add it, even if its cells are empty. This one has {quoted(table.columns, 20)}."
        )
    return matched


def _find_item(
    table: Table, roles: Roles, id_titles: list[str], free: list[str], options: ReadOptions
) -> None:
    """Set `roles.item`, and the labeller, if the table has several lines for an item."""
    labeller = roles.labeller or next((t for t in id_titles + free if t in names.LABELLER), None)
    if not (roles.tags or labeller):
        return
    features = table.select(t for t in [*free, *roles.stated] if t not in (labeller, roles.id))
    keys = table.select(t for t in [roles.id, *id_titles] if t and t != labeller)
    # With no id at all, an item's lines are known by their text.
    is_needed = not keys and (labeller or holds_one_tag(table[roles.tags[0]][:1000]))
    texts = [column for column in features if is_needed and kind_of(column) == "text"]
    named = [column for column in features if column.title in names.MAYBE_ITEM]
    for key in keys[:1] if options.id else keys + named + texts:
        is_text = key in texts and key not in named
        others = [column for column in features if column != key or is_text]
        is_spare = bool(others) or options.features is not None
        is_stated = options.id and roles.labeller
        if is_stated or (is_spare and names_items(key, others, roles.tags, labeller)):
            roles.item, roles.labeller = key.title, labeller
            roles.id = None if is_text else key.title
            return


def _holds_a_split(column: Column) -> bool:
    parts = set(map(_part, set(column.sample(200)))) if column.is_text else set()
    is_clear = ("training" in parts and len(parts) > 1) or column.title in _SPLIT
    return bool(parts) and None not in parts and is_clear


def read_split(column: Column) -> Array:
    """Which rows are held out: those for testing, or failing that, those for validation."""
    words, codes = column.distinct()
    if None in (parts := list(map(_part, words))):
        word = words[parts.index(None)]
        raise column.error(
            word,
            f"{shown(word)} is not train, validation or test. Write one of those in every row, or "
            "name another column with --split.",
        )
    held_out = "test" if "test" in parts or "validation" not in parts else "validation"
    is_test = (np.array(parts) == held_out)[codes]
    column.table.notes.append(
        f"Split: {column.title!r} holds out {is_test.sum():,} {held_out} rows, and leaves the "
        f"other {(~is_test).sum():,} to learn from (--split)."
    )
    return is_test


def _part(word: str) -> str | None:
    match = _PART.fullmatch(names.plain(word[:30]))
    return match.lastgroup if match else None

"""What the usual names of columns say about them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from tagsift.data.options import ReadOptions

_TAG = "(?:tag|label)s?"
_TRUE = "true|truth|gold|golden|ground_?truth|gt|correct|actual|clean|verified|real"
_SUBJECT = (
    "topics?|categor(?:y|ies)|class(?:es)?|genres?|keywords?|annotations?|emotions?|themes?"
    "|targets?|intents?|aspects?|codes|subjects|y"
)

TRUTH = re.compile(
    rf"truth|gold|gt|ground_?truth|gold_standard|(?:{_TRUE})_?(?:{_TAG}|{_SUBJECT})"
    rf"|(?:{_TAG}|{_SUBJECT})_(?:{_TRUE})"
)
TAGS = re.compile(
    rf"(?!(?:n|num|number|count|no|has|is)_)(?:\w+_)?{_TAG}(?:_?(?:list|set|names?|ids?))?"
    r"|candidates?|etiquetas?|etiquettes?|etichette|schlagworte|schlagworter|标签|タク|теги"
)
# These name the tags only where no column has a name from `TAGS`.
MAYBE_TAGS = re.compile(rf"(?:{_SUBJECT})(?:_(?:list|names|ids))?")
CANDIDATES = re.compile(rf"candidates?|(?:candidate|partial|noisy)_{_TAG}")
NUMBERED_TAG = re.compile(r"(?:tag|label|topic|category|genre)_?\d+")
# Spare columns of tags, and those that Mechanical Turk leaves for the requester to fill.
MAY_BE_LACKING = re.compile(f"{NUMBERED_TAG.pattern}|approve|reject")
LABELLER = re.compile(
    r"(?:worker|annotator|labell?er|rater|coder|judge|tagger|assessor)(?:_?(?:id|name|email))?"
    r"|(?:labell?ed|annotated|tagged|completed)_by"
)
FLAG = re.compile(r"(?:is|has|was)_\w+|\w+_flag")
ID = re.compile(r"id|uid|uuid|guid|pk|identifier|key|index|idx|row|row_(?:id|no|num|number)|no|nr")
MAYBE_ID = re.compile(
    r"\w+_(?:id|uid|uuid|guid|key|no|nr|number|ref)|id_\w+|ref|reference|number|sku"
    r"|(?:doc|item|ticket|record|task|user|post|pm|pmc)id|isbn|doi"
)
# These head ids as often as texts or counts.
ITEM = re.compile(r"ticket|case|issue|order|record|incident|invoice|item|article|patient")
# Where lines repeat, these may name the item that they are about.
MAYBE_ITEM = re.compile(
    rf"{ID.pattern}|{MAYBE_ID.pattern}|{ITEM.pattern}|task|unit|example|sample|doc|post|url"
    r"|(?:image|img|photo|file|clip)(?:_?(?:name|path|url))?"
)
UNNAMED = re.compile(r"unnamed_\d+|index_level_\d+|level_0")
TEXT = re.compile(
    r"(?:\w+_)?(?:text|body|title|description|content|message|comment|summary|abstract|review"
    r"|sentence|subject|question|document|tweet|headline|utterance|caption|texto|texte)s?"
)
# The parts of names such as tag_sport and true_sport that are not the tag.
TAG_PREFIX = re.compile(
    rf"(?:{_TAG}|topics?|genres?|candidates?|cats(?=\.)|categor(?:y|ies))[\W_]+(?=\S)",
    re.IGNORECASE,
)
# Mechanical Turk's checkboxes are Answer.sport.on, or Answer.topics.sport.
FORM_AFFIXES = [
    re.compile(pattern).search for pattern in (r"(?<=\w)\.on$", r"^Answer\.(?:[^.]+\.)?")
]
TRUTH_AFFIX = re.compile(rf"^(?:{_TRUE})[\W_]+|[\W_]+(?:{_TRUE})$", re.IGNORECASE)

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """``ticket_id`` for ``Ticket ID``, ``ticketId`` and the like."""
    letters = unicodedata.normalize("NFKD", name.replace("(s)", "s"))
    letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\W_]+", "_", _WORD_START.sub("_", letters).casefold()).strip("_")


def says(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a name is of a kind. A sentence is of none, and a nested key counts by its end."""
    if len(name) > 60 or name.count(" ") > 2:
        return False
    return any(pattern.fullmatch(plain(part)) for part in {name, name.rpartition(".")[2]})


def names_tags(name: str) -> bool:
    return says(TAGS, name) or says(MAYBE_TAGS, name)


def same(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def unrepeated(name: str) -> str:
    """``Labels`` for ``Labels (2)``, and for pandas' ``Labels.1``."""
    return re.sub(r" \(\d+\)$|\.\d+$", "", name)


def numbered(index: int) -> str:
    """The name of a column in a file that has no header."""
    return f"column {index + 1}"


@dataclass(frozen=True)
class Expected:
    """The names that a header is likely to hold, by which it is told from a title or from data."""

    given: frozenset[str] = frozenset()
    # A model that was trained on a file with no header expects none.
    headerless: bool = False
    # The sheet named in ``--tags Sheet!column``.
    sheet: str | None = None
    tags: frozenset[str] = frozenset()

    @classmethod
    def from_options(cls, options: ReadOptions, sheet: str | None = None) -> "Expected":
        featuriser = options.trained.featuriser if options.trained else None
        features = list(featuriser.kinds) if featuriser else []
        given = [*options.tags, *options.truth, *options.text, *options.ignore, *features]
        headerless = bool(features) and all(re.fullmatch(r"column \d+", name) for name in features)
        given += filter(None, [*options.image, options.id, options.split, options.labeller])
        tags = frozenset(map(same, options.tags))
        return cls(frozenset(map(same, filter(None, given))), headerless, sheet, tags)

    def count(self, cells: list[str]) -> int:
        """How many cells of a row are such names."""
        words = {cell.strip() for cell in cells if 0 < len(cell) < 200}
        return sum(
            same(word) in self.given
            or (
                re.fullmatch(r"[^\W\d][\w .()-]*", word) is not None
                and any(says(kind, word) for kind in (TAGS, TRUTH, ID, TEXT))
            )
            for word in words
        )

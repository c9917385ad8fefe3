"""What the usual names of columns say about them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


class Names:
    """The names of one kind, in any spelling.

    >>> "Ticket Labels" in TAGS, "Which of these are good labels" in TAGS, "meta.tags" in TAGS
    (True, False, True)
    """

    def __init__(self, *patterns: str) -> None:
        self.patterns = patterns

    def __contains__(self, name: str) -> bool:
        if len(name) > 60 or name.count(" ") > 2:
            return False
        ends = {plain(name), plain(name.split(".")[-1])}
        return any(re.fullmatch(pattern, end) for pattern in self.patterns for end in ends)

    def __or__(self, other: "Names") -> "Names":
        return Names(*self.patterns, *other.patterns)


_TAG = "(?:tag|label)s?"
_TRUE = "true|truth|gold|golden|ground_?truth|gt|correct|actual|clean|verified|real"
_SUBJECT = (
    "topics?|categor(?:y|ies)|class(?:es)?|genres?|keywords?|annotations?|emotions?|themes?"
    "|targets?|intents?|aspects?|codes|subjects|y"
)

TRUTH = Names(
    rf"truth|gold|gt|ground_?truth|gold_standard|(?:{_TRUE})_?(?:{_TAG}|{_SUBJECT})"
    rf"|(?:{_TAG}|{_SUBJECT})_(?:{_TRUE})"
)
TAGS = Names(
    rf"(?!(?:n|num|number|count|no|has|is)_)(?:\w+_)?{_TAG}(?:_?(?:list|set|names?|ids?))?"
    r"|candidates?|etiquetas?|etiquettes?|etichette|schlagworte|schlagworter|标签|タク|теги"
)
# These name the tags only where no column has a name from `TAGS`.
MAYBE_TAGS = Names(rf"(?:{_SUBJECT})(?:_(?:list|names|ids))?")
ANY_TAGS = TAGS | MAYBE_TAGS | TRUTH
CANDIDATES = Names(rf"candidates?|(?:candidate|partial|noisy)_{_TAG}")
NUMBERED_TAG = Names(r"(?:tag|label|topic|category|genre)_?\d+")
LABELLER = Names(
    r"(?:worker|annotator|labell?er|rater|coder|judge|tagger|assessor)(?:_?(?:id|name|email))?"
    r"|(?:labell?ed|annotated|tagged|completed)_by|\w+_(?:worker|annotator)_id"
)
FLAG = Names(r"(?:is|has|was)_\w+|\w+_flag")
ID = Names(r"id|uid|uuid|guid|pk|identifier|key|index|idx|row|row_(?:id|no|num|number)|no|nr")
MAYBE_ID = Names(
    r"\w+_(?:id|uid|uuid|guid|key|no|nr|number|ref)|id_\w+|ref|reference|number|sku"
    r"|(?:doc|item|ticket|record|task|user|post|pm|pmc)id|isbn|doi|handle|slug"
)
# These head ids as often as texts or counts.
ITEM = Names(r"ticket|case|issue|order|record|incident|invoice|item|article|patient")
_THING = (
    r"task|unit|example|sample|doc|post|url|(?:image|img|photo|file|clip)(?:_?name|_path|_url)?"
)
# Where lines repeat, these may name the item that they are about.
MAYBE_ITEM = ID | MAYBE_ID | ITEM | Names(_THING)
MEDIA = Names(
    r"(?:image|img|photo|picture|thumbnail|audio|video|clip|file)(?:_?(?:name|path|ur[il]|id))?s?"
)
UNNAMED = Names(r"unnamed_\d+|index_level_\d+|level_0")
TEXT = Names(
    r"(?:\w+_)?(?:text|body|title|description|content|message|comment|summary|abstract|review"
    r"|sentence|subject|question|document|tweet|headline|utterance|caption|texto|texte)s?"
)
# The parts of names such as tag_sport and true_sport that are not the tag.
TAG_PREFIX = re.compile(
    rf"(?i)^(?:{_TAG}|topics?|genres?|candidates?|cats(?=\.)|categor(?:y|ies))[\W_]+(?=\S)"
)
TRUTH_AFFIX = re.compile(rf"(?i)^(?:{_TRUE})[\W_]+|[\W_]+(?:{_TRUE})$")
# What exports put around the user's own names, as in Input.text and Answer.topics.sport.
WRAPPER = re.compile(r"^(?:data|fields|responses|Input|Answer)\.|\.(?:responses|on)$")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """``ticket_id`` for ``Ticket ID``, ``ticketId`` and the like."""
    letters = unicodedata.normalize("NFKD", name.replace("(s)", "s"))
    letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", letters).casefold()
    return re.sub(r"[\W_]+", "_", words).strip("_")


def same(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find(name: str, titles: Iterable[str]) -> str | None:
    """The title that spells `name`, in any case and with any punctuation."""
    letters = plain(name).replace("_", "")
    return next((title for title in titles if plain(title).replace("_", "") == letters), None)


def are_numbered(titles: list[str]) -> bool:
    """Whether these are the names that columns get in a file with no header."""
    return bool(titles) and all(re.fullmatch(r"column \d+", title) for title in titles)

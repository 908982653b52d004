"""A model folder may hold the paper's settings of the search, under the names of their fairseq flags."""

from dataclasses import dataclass

LARGEST_PENALTY = 100
LARGEST_OFFSET = 100


@dataclass(frozen=True)
class SearchSettings:
    """Every search of a model keeps to these settings. One that makes no sense raises ValueError."""

    word_penalty: float = 0.0
    """This is added to the log-probability of every word but the end token."""
    select_vocabulary: bool = False
    """The model was trained to score only the words of its shortlist, so an exact search keeps to them too."""
    replace_unk: bool = False
    """The model may emit <unk>, which becomes the most attended source word, or that word's entry in a dictionary."""
    unk_offset: int = 0
    """The word that replaces <unk> stands so far after the most attended one."""

    def __post_init__(self) -> None:
        if type(self.word_penalty) not in (int, float) or not abs(self.word_penalty) <= LARGEST_PENALTY:
            raise ValueError(f"the word penalty must be within ±{LARGEST_PENALTY}, not {self.word_penalty!r:.60}")
        if type(self.unk_offset) is not int or abs(self.unk_offset) > LARGEST_OFFSET:
            raise ValueError(f"the offset of <unk> must be within ±{LARGEST_OFFSET}, not {self.unk_offset!r:.60}")
        if type(self.select_vocabulary) is not bool or type(self.replace_unk) is not bool:
            raise ValueError("search.select_vocabulary and search.replace_unk must be true or false")

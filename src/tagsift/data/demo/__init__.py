"""Made-up support tickets whose true topics are known, with false tags added."""

from tagsift.data.demo.tickets import write_tickets

__all__ = ["write_tickets"]

"""Everything that opens what an earlier release stored, with a module for each format.

A migration turns the old content into today's, so that no other code knows of old formats.
"""

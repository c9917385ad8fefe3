"""The tables, plots and files that show the results of cells."""

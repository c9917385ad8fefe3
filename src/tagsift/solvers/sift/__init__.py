"""The parts of Sift. `training` puts them together."""

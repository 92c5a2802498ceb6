"""The steps of project.yml, and the upkeep of configs/."""

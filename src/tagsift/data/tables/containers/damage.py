from tagsift.data.messages import naming_damage as naming_damage

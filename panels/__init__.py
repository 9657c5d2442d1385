"""One package for each dockable panel: views and presenters, no physics."""

"""Results as single HTML files, which open anywhere and fetch nothing."""

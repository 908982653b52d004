"""Fills in the untranslated entries of gettext and XLIFF files. Their text is spliced, so that the rest stays."""

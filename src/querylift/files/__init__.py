"""Tables, datasets, corpora and glossaries, in and out. Import from the module that you need."""

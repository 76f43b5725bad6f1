"""Words, facts and overlap in Chinese and English. Import the module that you need."""

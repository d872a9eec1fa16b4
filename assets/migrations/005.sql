-- What a fact is about, when its text does not say: the headings above it in an imported file.
ALTER TABLE memories ADD COLUMN subject TEXT;

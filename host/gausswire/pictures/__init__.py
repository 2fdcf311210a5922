"""Pictures, masks and marks: from the files that people have to sRGB pixels and labels."""

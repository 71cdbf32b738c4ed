"""What a run writes into the marks folder: the gradebook, the uploads and the pages."""

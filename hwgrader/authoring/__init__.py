"""What an instructor makes from an assignment: its proof, the starter, the Gradescope bundle."""

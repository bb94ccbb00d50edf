"""Tables, matrices and labelled arrays, for files and for the terminal."""

"""The study of how upsampling error becomes control error and grid error."""

"""Tasks join a backbone to a preprocessor, and do all the rest once for every backbone."""

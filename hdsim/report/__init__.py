"""Tables, plots and HTML pages. Only `plots` and the modules that draw with it load matplotlib."""

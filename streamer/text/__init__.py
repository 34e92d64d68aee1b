"""Documents, their words and the terms that rules test. Pure: values in, values out."""

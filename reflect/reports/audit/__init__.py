"""`reflect audit`: each rule of the rule files, held against the sessions since it was written."""

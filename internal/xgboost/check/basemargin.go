package check

// BaseMargin says in words how an objective turns base_score into the margin that the
// leaves are added to.
func BaseMargin(objective string) string {
	found, known := objectives[objective]
	switch {
	case !known:
		return "unknown for this objective"
	case objective == "reg:expectileerror":
		return "the base score for the first output, and for each other the inverse softplus of its step from the one before"
	case found.link == logit:
		return "ln(p / (1 - p)), where p is the base score"
	case found.link == logarithm:
		return "ln of the base score"
	}
	return "the base score"
}

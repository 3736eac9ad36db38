package xgboost

// Unnamed returns the model with its features and categories called by their numbers.
func (m *Model) Unnamed() *Model {
	unnamed := *m
	unnamed.names = nil
	unnamed.categoryNames = nil
	return &unnamed
}

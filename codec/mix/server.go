package mix

// Server computes the weights that Hivemall's server would hold after a series of
// messages, with a scale of 1. The zero Server is ready for use.
//
// The first message for a feature chooses its algorithm. "average" is the mean of the
// weights sent, each counted by its delta updates. "argminKLD" counts each by the
// inverse of its covariance. A message with Cancel set subtracts its contribution.
type Server struct {
	Weights []Weight // in order of first appearance
	indexOf map[weightKey]int
}

type weightKey struct {
	group   Text
	feature Feature
}

// Weight is the server's state for one feature of one group.
type Weight struct {
	Group     Text
	Feature   Feature
	Algorithm Event // that of its first message
	Clock     int16

	// These fields have the same widths as in Hivemall, so that results agree to the
	// bit.
	sum          float64
	updates      int32
	inverseCovar float32
}

// Receive applies a message. A message with no group changes nothing, because
// Hivemall's server refuses it, and nor does closeGroup, which Hivemall's decoder
// refuses. A message with no updates adds its feature but no weight, because the server
// throws an exception only after it has added the feature.
func (s *Server) Receive(m *Message) {
	if m.Group.Null || m.Event == closeGroup {
		return
	}
	key := weightKey{m.Group, m.Feature}
	i, known := s.indexOf[key]
	if !known {
		if s.indexOf == nil {
			s.indexOf = map[weightKey]int{}
		}
		i = len(s.Weights)
		s.Weights = append(s.Weights, Weight{Group: m.Group, Feature: m.Feature, Algorithm: m.Event})
		s.indexOf[key] = i
	}
	if m.DeltaUpdates > 0 {
		s.Weights[i].apply(m)
	}
}

func (w *Weight) apply(m *Message) {
	sign := int32(-1)
	if !m.Cancel {
		sign = 1
		w.Clock += int16(m.DeltaUpdates)
	}
	// The conversions to float32 keep the compiler from fusing operations.
	if w.Algorithm == average {
		w.sum += float64(sign) * float64(float32(m.Weight*float32(m.DeltaUpdates)))
		w.updates += sign * m.DeltaUpdates
	} else {
		w.sum += float64(sign) * float64(float32(m.Weight/m.Covariance))
		w.inverseCovar += float32(sign) * float32(1/m.Covariance)
	}
}

// Value returns the mixed weight and its covariance.
func (w *Weight) Value() (weight, covariance float32) {
	if w.Algorithm == average {
		return float32(w.sum / float64(w.updates)), 1
	}
	return float32(w.sum / float64(w.inverseCovar)), 1 / w.inverseCovar
}

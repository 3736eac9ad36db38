package mix

// Server works out what Hivemall's server would hold after a series of
// messages, with a scale of 1. The zero Server is ready for use.
type Server struct {
	Weights []Weight // in order of first appearance
	places  map[weightKey]int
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

	// Widths are the server's own, so that results agree to the bit.
	sum          float64
	updates      int32
	inverseCovar float32
}

// Receive applies a message. The server refuses those with no group, and its
// decoder refuses closeGroup, so they change nothing. It throws on one with no
// updates, but only after it has made a place for the feature.
func (s *Server) Receive(m *Message) {
	if m.Group.Null || m.Event == closeGroup {
		return
	}
	key := weightKey{m.Group, m.Feature}
	i, known := s.places[key]
	if !known {
		if s.places == nil {
			s.places = map[weightKey]int{}
		}
		i = len(s.Weights)
		s.Weights = append(s.Weights, Weight{Group: m.Group, Feature: m.Feature, Algorithm: m.Event})
		s.places[key] = i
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

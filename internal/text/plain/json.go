package plain

import "github.com/go-json-experiment/json/jsontext"

// AppendJSONString appends a JSON string. If text is not valid UTF-8, it writes
// U+FFFD for the bad bytes and reports false.
func AppendJSONString[Text ~string | ~[]byte](dst []byte, text Text) (out []byte, exact bool) {
	out, err := jsontext.AppendQuote(dst, text)
	return out, err == nil
}

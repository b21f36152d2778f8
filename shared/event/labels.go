package event

import "strings"

// The separators of a metric point's __labels__.
const (
	labelEquals = "#$#"
	labelJoin   = "|"
)

// LabelValue is a value as __labels__ can hold it. The format has no escape,
// so a separator becomes "_" and cannot add a label.
func LabelValue(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, labelJoin, "_"), labelEquals, "_")
}

// AppendLabel adds one label to the text of __labels__.
func AppendLabel(labels []byte, name, value string) []byte {
	if len(labels) > 0 {
		labels = append(labels, labelJoin...)
	}
	return append(append(append(labels, name...), labelEquals...), LabelValue(value)...)
}

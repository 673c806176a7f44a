package scenarios

import "testing"

func TestAVersionDirectiveIsTaken(t *testing.T) {
	for _, head := range []string{"%YAML 1.2\n---\n", "%YAML 1.1\r\n---\r\n", "# a site\n\n%TAG ! tag:example.org,2026:\n%YAML 1.2 # newest\n---\n"} {
		v, err := parseYAML([]byte(head + "name: '%YAML 1.2'\n...\n"))
		if err != nil || v.find("name").text != "%YAML 1.2" {
			t.Errorf("%q: %+v, %v", head, v, err)
		}
	}
}

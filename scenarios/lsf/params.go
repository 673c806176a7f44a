package lsf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// The parameters that are read.
const (
	unitParam         = "LSF_UNIT_FOR_LIMITS"
	perTaskParam      = "RESOURCE_RESERVE_PER_TASK"
	perSlotParam      = "RESOURCE_RESERVE_PER_SLOT" // its older name
	defaultQueueParam = "DEFAULT_QUEUE"
	projectParam      = "DEFAULT_PROJECT"
	lastOfNameParam   = "JOB_DEP_LAST_SUB"
	arraySizeParam    = "MAX_JOB_ARRAY_SIZE"
)

var paramName = regexp.MustCompile(`^[A-Z][A-Z0-9]*_\w+$`)

func parseParams(file source.File) ([]setting, error) {
	var params []setting
	lines := outputLines(file)
	recognized := len(lines) == 0
	for _, l := range lines {
		param, ok := parseSetting(l.text)
		if !ok || !paramName.MatchString(param.key) {
			continue
		}
		recognized = true
		value, _, _ := strings.Cut(param.value, "#")
		param.value = strings.Trim(value, "\"' \t")
		if _, err := parseUnit(param.value); err != nil && param.key == unitParam {
			return nil, file.Errorf(l.number, "expected a unit such as MB or GB for %s; found %.40q", unitParam, param.value)
		}
		if slices.Contains([]string{unitParam, perTaskParam, perSlotParam, defaultQueueParam, projectParam, lastOfNameParam, arraySizeParam}, param.key) {
			params = append(params, param)
		}
	}
	if !recognized {
		return nil, wrongOutput(file, lines, "bparams -a", "lines like DEFAULT_QUEUE = normal")
	}
	return params, nil
}

// parseUnit returns the bytes in a unit such as GB, or 0 for none.
func parseUnit(name string) (int64, error) {
	if name == "" {
		return 0, nil
	}
	return units.ParseSize("1"+name, 0)
}

func (r *reader) readParams() {
	r.LSF.Unit, _ = parseUnit(lookUp(r.params, unitParam)) // parseParams has checked it
	if r.LSF.Unit == 0 && r.has(paramsFile) {
		r.warn(paramsFile + " has no " + unitParam + ": sizes are taken to be in MB")
	}
	r.Submit.MaxArraySize, _ = parseWhole(lookUp(r.params, arraySizeParam))
	r.Submit.DefaultAccount = lookUp(r.params, projectParam)
	r.Submit.LastOfName = slices.Contains([]string{"1", "Y"}, strings.ToUpper(lookUp(r.params, lastOfNameParam)))
	for _, key := range []string{perTaskParam, perSlotParam} {
		r.LSF.PerTask = r.LSF.PerTask || strings.HasPrefix(strings.ToUpper(lookUp(r.params, key)), "Y")
	}
}

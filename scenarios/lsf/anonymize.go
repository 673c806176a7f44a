package lsf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// Anonymize returns a capture that gives the same answers, with only the fields
// that Read uses, and with new names for users, user groups, projects, jobs,
// limits and reservations. Hosts, queues and resources keep theirs.
func Anonymize(folder source.Folder) (source.Folder, error) {
	l, err := parseListing(folder)
	if err != nil {
		return nil, err
	}
	a := anonymizer{
		people: aliases{}, projects: aliases{"default": "default"}, jobs: aliases{}, limits: aliases{}, reservations: aliases{},
		prefixes: wildcardPrefixes(l.jobs),
	}
	// Groups go first, since a list need not mark them as groups.
	for _, group := range l.tables[userGroupsFile] {
		group.cell["GROUP_NAME"] = a.people.of("group", strings.TrimSuffix(group.cell["GROUP_NAME"], "/"))
	}
	for _, group := range l.tables[userGroupsFile] {
		group.cell["USERS"] = a.people.inList("user", group.cell["USERS"])
	}
	for _, queue := range l.queues {
		a.renameSettings(queue.fields)
	}
	a.renameSettings(l.params)
	for _, block := range l.limits {
		a.renameSettings(block)
	}
	for _, listed := range l.tables[reservationsFile] {
		listed.cell["RSVID"] = a.reservations.of("reservation", listed.cell["RSVID"])
		listed.cell["USER"] = a.people.inList("user", listed.cell["USER"])
	}
	for _, listed := range l.tables[arraysFile] {
		listed.cell["ARRAY_SPEC"] = "array[" + cmp.Or(throttleSuffix.FindString(listed.cell["ARRAY_SPEC"]), "]")
	}
	for i := range l.jobs {
		job := &l.jobs[i]
		job.User, job.Project = a.people.of("user", job.User), a.projects.of("project", job.Project)
		job.Name, job.Reservation = a.jobName(job.Name), a.reservations.of("reservation", job.Reservation)
		job.Dependency = dependencyWord.ReplaceAllStringFunc(job.Dependency, a.dependencyWord)
	}
	for i := range l.jobs {
		l.jobs[i].Reason = a.reason(l.jobs[i].Reason)
	}
	return l.folder()
}

// aliases gives each name of one kind a new one, numbered in order of meeting.
type aliases map[string]string

func (a aliases) of(kind, name string) string {
	if _, seen := a[name]; !seen && name != "" {
		a[name] = kind + strconv.Itoa(len(a)+1)
	}
	return a[name]
}

func (a aliases) inList(kind, list string) string {
	var words []string
	for _, item := range parseList(plainList(list)) {
		word := item.name
		if item.group {
			word = a.of("group", word) + "/"
		} else if !item.isEveryone() {
			word = a.of(kind, word)
		}
		if item.excluded {
			word = "~" + word
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

type anonymizer struct {
	people, projects, jobs, limits, reservations aliases
	prefixes                                     []string // the wildcards in dependencies, without their *, sorted
}

func (a anonymizer) renameSettings(settings []setting) {
	for i := range settings {
		switch s := &settings[i]; {
		case s.key == "USERS" || s.key == "PER_USER":
			s.value = a.people.inList("user", s.value)
		case s.key == "PROJECTS" || s.key == "PER_PROJECT" || s.key == projectParam || slices.Contains(otherConsumers, s.key):
			s.value = a.projects.inList("project", s.value)
		case s.key == "NAME":
			s.value = a.limits.of("limit", s.value)
		}
	}
}

// dependencyWord matches a quoted name, a condition's name with its bracket, an index, or a bare name.
var dependencyWord = regexp.MustCompile(`"[^"]*"|'[^']*'|\w+\s*\(|\[(\d+|\*)\]|[^\s"'()\[\],!&|<>=]([^"'()\[\],!&|<>=]*[^\s"'()\[\],!&|<>=])?`)

func wildcardPrefixes(jobs []listedJob) []string {
	var prefixes []string
	for _, job := range jobs {
		for _, word := range dependencyWord.FindAllString(job.Dependency, -1) {
			if _, target, ok := parseCondition(word); ok && strings.HasSuffix(target.name, "*") {
				prefixes = append(prefixes, strings.TrimSuffix(target.name, "*"))
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// prefixOf returns a mark for each wildcard that matches a name, shortest
// first, so that the new wildcards match the same jobs as the old.
func (a anonymizer) prefixOf(name string) string {
	var marks strings.Builder
	for i, prefix := range a.prefixes {
		if strings.HasPrefix(name, prefix) && prefix != "" {
			marks.WriteString("set" + strconv.Itoa(i+1) + "_")
		}
	}
	return marks.String()
}

func (a anonymizer) jobName(name string) string { return a.prefixOf(name) + a.jobs.of("job", name) }

func (a anonymizer) dependencyWord(word string) string {
	if strings.HasSuffix(word, "(") || strings.HasPrefix(word, "[") {
		return word
	}
	_, target, ok := parseCondition(word)
	if !ok {
		return `"?,?"` // as unreadable as it was
	}
	if target.name == "" {
		return word
	}
	if prefix, wild := strings.CutSuffix(target.name, "*"); wild {
		return strings.Replace(word, target.name, a.prefixOf(prefix)+"*", 1)
	}
	return strings.Replace(word, target.name, a.jobName(target.name), 1)
}

var (
	reasonDetail = regexp.MustCompile(`\s*(\([^()]*[:=][^()]*\)|<[^<>]*>|\S+@\S+|\B/\S+)`)
	reasonWord   = regexp.MustCompile(`[\w#]+([.-][\w#]+)*`)
)

// reason drops details such as "(Limit Name: x, User: y)", and renames what is known.
func (a anonymizer) reason(text string) string {
	return reasonWord.ReplaceAllStringFunc(reasonDetail.ReplaceAllString(text, ""), func(word string) string {
		return cmp.Or(a.people[word], a.projects[word], a.limits[word], a.reservations[word], word)
	})
}

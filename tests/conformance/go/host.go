package module

import (
	"io"
	"path"
	"slices"
	"strconv"
	"time"

	"saltern/salt"
	"saltern/salt/accounts"
	"saltern/salt/files"
	"saltern/salt/log"
	"saltern/salt/process"
	"saltern/salt/regex"
	"saltern/salt/sockets"
	"saltern/salt/sources"
	"saltern/salt/system"
	"saltern/salt/watch"
	"saltern/salt/web"
)

func Job() salt.Map {
	log.Info("conformance.job")
	check(salt.SendEvent("conformance/ran", salt.Map{}))
	reply := must(salt.CallWith("conformance.exit_with", nil, salt.Map{{"retcode", 3}}))
	return salt.Map{
		{"dry_run", salt.IsDryRun()},
		{"grain", must(salt.Grain[string]("conformance:colour"))},
		{"no_grain", must(salt.Grain[*string]("conformance:missing"))},
		{"config", must(salt.Config[string]("id"))},
		{"call", []any{reply.Value, reply.Retcode}},
		{"apply", must(salt.Apply("test.succeed_without_changes", salt.Map{{"name", "x"}})).Comment},
		{"has_function", []bool{salt.HasFunction("test.ping"), salt.HasFunction("test.missing")}},
	}
}

func Files() (seen salt.Map) {
	work := must(files.CacheDirectory()) + "/work"
	a, b, c, link := work+"/a", work+"/b", work+"/c", work+"/link"
	check(files.CreateDirectory(work, files.Attributes{}))
	check(files.Write(a, []byte("one")))
	check(files.Append(a, []byte("two")))
	seen.Set("read", string(must(files.Read(a))))

	source, replacement := must(files.Open(a)), must(files.Replace(b, true, files.Attributes{}))
	start := first(3, source)
	check(replacement.CopyFrom(source))
	check(replacement.Commit())
	check(files.Rename(b, c))
	seen.Set("copy", []string{string(start), must(must(files.Open(c)).Digest("sha256"))})

	check(files.SetAttributes(a, true, files.Mode(0o600)))
	check(files.SetTimes(a, time.Unix(1000, 0), time.Unix(2000, 0)))
	check(files.CreateHardLink(work+"/hard", a))
	stat := must(files.Stat(a))
	seen.Set("stat", []any{stat.Size, stat.Mode, stat.Modified.Unix(), stat.Links})
	seen.Set("missing", must(files.Lstat(b)) == nil)

	check(files.CreateSymlink(link, a))
	seen.Set("link", must(files.ReadLink(link)) == a)
	seen.Set("real_path", must(files.RealPath(link)) == must(files.RealPath(a)))
	seen.Set("names", names(must(files.List(work))))
	seen.Set("has_space", must(files.FileSystemUsage(work)).TotalBytes > 0)

	check(files.Remove(c))
	check(files.RemoveTree(work))
	seen.Set("removed", must(files.Stat(work)) == nil)
	return seen
}

func Sources() salt.Map {
	const own = "salt://_modules/conformance.wasm"
	return salt.Map{
		{"exists", []bool{must(sources.Stat(own)) != nil, must(sources.Stat("salt://missing")) != nil}},
		{"start", first(4, must(sources.Open(own)))},
		{"names", names(must(sources.ListTree("salt://_modules")))},
		{"rendered", must(sources.RenderText("sum", "sum: {{ a + 1 }}", "jinja|yaml", salt.Map{{"a", 2}}))},
	}
}

func Processes() salt.Map {
	cat := must(process.Command{Argv: []string{"cat"}, Input: []byte("fed")}.Output())
	printenv := process.New("printenv", "CONFORMANCE")
	printenv.Variables = map[string]string{"CONFORMANCE": "given"}
	check(process.SetVariable("CONFORMANCE", "set"))
	_, hasCat := process.Which("cat")
	_, hasOther := process.Which("no-such-program")
	return salt.Map{
		{"cat", []any{cat.Status, string(cat.Stdout)}},
		{"printenv", must(printenv.Run())},
		{"variable", process.Variables()["CONFORMANCE"]},
		{"started", must(process.New("true").Start()) > 0},
		{"which", []bool{hasCat, hasOther}},
	}
}

func Accounts() salt.Map {
	uid, _ := accounts.OwnIDs()
	return salt.Map{
		{"uid", must(accounts.UserByName("root")).UID},
		{"group", must(accounts.GroupByID(0)).Name},
		{"in_group", slices.Contains(must(accounts.GroupsOf("root")), 0)},
		{"nobody", must(accounts.UserByName("no-such-user")) == nil},
		{"own", must(files.Stat(must(files.CacheDirectory()))).UID == uid},
	}
}

func System() salt.Map {
	before := system.Now()
	check(system.Sleep(10 * time.Millisecond))
	return salt.Map{
		{"now", system.Now().After(before)},
		{"time", must(system.FormatTime(time.Unix(86400, 0), "%Y-%m-%d", true))},
		{"random", len(system.RandomBytes(16))},
		{"digest", must(system.Digest("md5", []byte("abc")))},
	}
}

func Regex() (salt.Map, error) {
	var found [][]any
	for _, match := range must(regex.Find(`(a)(x)?\d`, "é a1", 0)) {
		spans := make([]any, len(match))
		for at, span := range match {
			if span != nil {
				spans[at] = []uint32{span.Start, span.End}
			}
		}
		found = append(found, spans)
	}
	text, count, err := regex.Replace(`a(\d)`, "a1 a2", `b\1`, 1)
	return salt.Map{{"found", found}, {"replaced", []any{text, count}}, {"escaped", regex.Escape("a.b")}}, err
}

func Network(port uint16) salt.Map {
	const loopback = "127.0.0.1"
	response := must(web.Get("http://" + loopback + ":" + strconv.Itoa(int(port)) + "/hello.txt"))
	defer response.Body.Close()
	connection := must(sockets.TCP(loopback, port, time.Minute))
	defer connection.Close()
	must(io.WriteString(connection, "GET /hello.txt HTTP/1.0\r\n\r\n"))
	isLoopback := func(own sockets.InterfaceAddress) bool { return own.Address == loopback }
	return salt.Map{
		{"status", response.Status},
		{"length", response.Headers["content-length"][0]},
		{"body", string(must(io.ReadAll(response.Body)))},
		{"socket", string(first(4, connection))},
		{"resolved", must(sockets.Resolve(loopback))},
		{"loopback", slices.ContainsFunc(must(sockets.LocalAddresses()), isLoopback)},
	}
}

func Watches() (seen [][]any) {
	watched := must(files.CacheDirectory()) + "/watched"
	check(files.CreateDirectory(watched, files.Attributes{}))
	watcher := must(watch.New())
	defer watcher.Close()
	check(watcher.Add(watched, watch.Created, watch.Deleted, watch.DeletedItself))
	check(files.CreateDirectory(watched+"/a", files.Attributes{}))
	check(files.RemoveTree(watched))
	words := map[watch.Kind]string{watch.Created: "created", watch.Deleted: "deleted", watch.DeletedItself: "deleted-itself"}
	for _, change := range must(watcher.Take(time.Minute)) {
		seen = append(seen, []any{words[change.Kind], path.Base(change.Path), change.IsDirectory})
	}
	return seen
}

func Datagrams(port uint16) (answers []string) {
	connection := must(sockets.UDP("127.0.0.1", port, time.Minute))
	defer connection.Close()
	must(io.WriteString(connection, "one"))
	must(io.WriteString(connection, "two"))
	for range 2 {
		buffer := make([]byte, 100)
		answers = append(answers, string(buffer[:must(connection.Read(buffer))]))
	}
	return answers
}

func Fetch(url string, anyone bool) (string, error) {
	request := web.Request{URL: url, InsecureSkipVerify: anyone}
	request.Certificates, _ = must(salt.Pillar[any]("conformance")).(string)
	response, err := request.Send()
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body))), nil
}

func first(count int, source io.Reader) []byte {
	bytes := make([]byte, count)
	must(io.ReadFull(source, bytes))
	return bytes
}

func names(entries []files.Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

import * as salt from "salt";
import { fs, utf8 } from "salt";

export function job() {
  const { job } = salt;
  console.log("conformance", { ran: true });
  job.sendEvent("conformance/ran", {});
  const { value, retcode } = job.callForReply("conformance.exit_with", [], { retcode: 3 });
  return {
    dry_run: job.isDryRun(),
    grain: job.grain("conformance:colour"),
    no_grain: job.grain("conformance:missing"),
    config: job.config("id"),
    call: [value, retcode],
    apply: job.apply("test.succeed_without_changes", { name: "x" }).comment,
    has_function: ["test.ping", "test.missing"].map(job.hasFunction),
  };
}

export function files() {
  const work = `${fs.cacheDirectory()}/work`;
  const [a, b, c, hard, link] = ["a", "b", "c", "hard", "link"].map((name) => `${work}/${name}`);
  fs.createDirectory(work);
  fs.write(a, "one");
  fs.writeInPlace(a, "two", { append: true });
  using source = fs.open(a);
  const start = utf8.decode(source.read(3));
  fs.write(b, source);
  fs.rename(b, c);
  fs.setAttributes(a, { mode: 0o600 });
  fs.setTimes(a, 1000, 2000);
  fs.createHardLink(hard, a);
  fs.createSymlink(link, a);
  const stat = fs.stat(a);
  const found = {
    read: fs.readText(a),
    copy: [start, fs.open(c).digest("sha256")],
    stat: [stat?.size, stat?.mode, stat?.modified, stat?.links],
    missing: fs.stat(b) === null,
    link: fs.readLink(link) === a,
    real_path: fs.realPath(link) === fs.realPath(a),
    names: fs.listDirectory(work).map(({ name }) => name),
    has_space: fs.fileSystemUsage(work).totalBytes > 0,
  };
  fs.remove(c);
  fs.removeTree(work);
  return { ...found, removed: fs.stat(work) === null };
}

export function sources() {
  const { sources } = salt;
  const url = "salt://_modules/conformance.wasm";
  return {
    exists: [url, "salt://missing"].map((each) => sources.stat(each) !== null),
    start: sources.open(url).read(4),
    names: sources.listTree("salt://_modules").map(({ name }) => name),
    rendered: sources.render({ text: "sum: {{ a + 1 }}" }, "jinja|yaml", { a: 2 }),
  };
}

export function processes() {
  const { process } = salt;
  const cat = process.run(["cat"], { input: "fed" });
  const variables = { CONFORMANCE: "given" };
  const printenv = process.run(["printenv", "CONFORMANCE"], { variables }).text();
  process.setVariable("CONFORMANCE", "set");
  return {
    cat: [cat.status, cat.text()],
    printenv,
    variable: process.variables().get("CONFORMANCE"),
    started: process.start(["true"]) > 0,
    which: ["cat", "no-such-program"].map((name) => process.which(name) !== null),
  };
}

export function accounts() {
  const { accounts } = salt;
  return {
    uid: accounts.findUser("root")?.uid,
    group: accounts.findGroup(0)?.name,
    in_group: accounts.groupsOf("root").includes(0),
    nobody: accounts.findUser("no-such-user") === null,
    own: accounts.ownIds().uid === fs.stat(fs.cacheDirectory())?.uid,
  };
}

export function system() {
  const { system } = salt;
  const before = system.now();
  system.sleep(0.01);
  return {
    now: system.now() > before,
    time: system.formatTime(86400, "%Y-%m-%d", { utc: true }),
    random: system.randomBytes(16).length,
    digest: system.digest("md5", "abc"),
  };
}

export function regex() {
  const { regex } = salt;
  const matches = regex.find("(a)(x)?\\d", "é a1");
  const { text, count } = regex.replace("a(\\d)", "a1 a2", "b\\1", 1);
  return {
    found: matches.map((spans) => spans.map((span) => span && [span.start, span.end])),
    replaced: [text, count],
    escaped: regex.escape("a.b"),
  };
}

export function network(port: salt.Integer) {
  const { http, net } = salt;
  const { status, headers, body } = http.send(`http://127.0.0.1:${port}/hello.txt`);
  const text = body.text();
  using connection = net.connect("127.0.0.1", port);
  connection.send("GET /hello.txt HTTP/1.0\r\n\r\n");
  return {
    status,
    length: new Map(headers).get("content-length"),
    body: text,
    socket: utf8.decode(connection.receive(4)),
    resolved: net.resolve("127.0.0.1"),
    loopback: net.localAddresses().some(({ address }) => address === "127.0.0.1"),
  };
}

export function watches() {
  const watched = `${fs.cacheDirectory()}/watched`;
  fs.createDirectory(watched);
  using watcher = new salt.watch.Watcher();
  watcher.add(watched, ["created", "deleted", "deleted-itself"]);
  fs.createDirectory(`${watched}/a`);
  fs.removeTree(watched);
  return watcher.take(30).map((one) => [one.kind, one.path.split("/").pop(), one.isDirectory]);
}

export function datagrams(port: salt.Integer) {
  using connection = salt.net.connect("127.0.0.1", port, { protocol: "udp" });
  connection.send("one");
  connection.send("two");
  return [connection.receive(), connection.receive()].map((bytes) => utf8.decode(bytes));
}

export function fetch(url: string, anyone = false) {
  const certificates = salt.job.pillar("conformance");
  const usual = anyone ? "anyone" : undefined;
  const trust = typeof certificates === "string" ? { certificates } : usual;
  return salt.http.send(url, { trust }).body.text();
}

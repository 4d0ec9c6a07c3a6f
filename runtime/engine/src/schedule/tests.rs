use std::time::Duration;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::timetable::{Now, Timetable};

/// In 2030 its clocks skip 02:00 to 03:00 on 10 March, and repeat 01:00 to 02:00 on 3 November.
const ZONE: &str = "EST5EDT,M3.2.0,M11.1.0";
const HOUR: u64 = 3600;

struct Bench {
    timetable: Timetable,
    now: Now,
}

impl Bench {
    fn new(start: &str, keys: &str) -> Self {
        let start: DateTime = start.parse().unwrap();
        let wall = start.to_zoned(TimeZone::posix(ZONE).unwrap()).unwrap();
        let mut bench =
            Self { timetable: Timetable::new(|| 7), now: Now { wall, steady: Duration::ZERO } };
        assert_eq!(bench.set(keys), [""; 0]);
        bench
    }

    fn set(&mut self, keys: &str) -> Vec<String> {
        let schedule =
            saltern_yaml::load(&format!("job: {{function: test.ping, {keys}}}")).unwrap();
        self.timetable.set(schedule.as_map().unwrap(), &self.now)
    }

    fn set_clock(&mut self, seconds: i64) {
        self.now.wall += SignedDuration::from_secs(seconds);
    }

    fn suspend(&mut self, time: Duration) {
        self.now.wall += time;
        self.now.steady += time;
    }

    /// The day and time of each run in so many seconds.
    fn run(&mut self, seconds: u64) -> String {
        let (end, mut runs) = (self.now.steady + Duration::from_secs(seconds), Vec::new());
        while self.now.steady < end {
            for _ in self.timetable.take_due(&self.now) {
                runs.push(self.now.wall.strftime("%d %T").to_string());
            }
            let left = end - self.now.steady;
            self.suspend(self.timetable.wait(&self.now).map_or(left, |wait| wait.min(left)));
        }
        runs.join(", ")
    }
}

#[test]
fn jobs_run_at_their_times() {
    const MONDAY: &str = "2030-01-07 00:00";
    for (start, keys, hours, expected) in [
        (MONDAY, "hours: 1, minutes: '30'", 4, "07 00:00:00, 07 01:30:00, 07 03:00:00"),
        (MONDAY, "hours: 1, run_on_start: false, splay: 10", 3, "07 01:00:08, 07 02:00:16"),
        (MONDAY, "cron: '0 * * * *', splay: {start: 10, end: 12}", 3, "07 01:00:11, 07 02:00:11"),
        (MONDAY, "cron: '5 4 * * tue 30', run_on_start: true", 72, "07 00:00:00, 08 04:05:30"),
        (MONDAY, "cron: '@daily'", 49, "08 00:00:00, 09 00:00:00"),
        (MONDAY, "when: [Monday 5:00pm, 'Wed 3 AM']", 200, "07 17:00:00, 09 03:00:00, 14 17:00:00"),
        (
            MONDAY,
            "when: ['1/8/2030 12:15am', 'Jan 9, 2030', '2029-01-01']",
            72,
            "08 00:15:00, 09 00:00:00",
        ),
        (MONDAY, "once: '2030-01-07T14:30:00'", 72, "07 14:30:00"),
        (MONDAY, "once: '2030-01-07T14:30:00Z'", 72, "07 09:30:00"),
        (MONDAY, "once: 08.01.2030, once_fmt: '%d.%m.%Y'", 72, "08 00:00:00"),
        (MONDAY, "hours: 5, range: {start: 8:00am, end: 5:00pm}", 24, "07 10:00:00, 07 15:00:00"),
        (
            MONDAY,
            "hours: 9, range: {start: 8am, end: 5pm, invert: true}",
            24,
            "07 00:00:00, 07 18:00:00",
        ),
        (MONDAY, "hours: 9, skip_during_range: {start: 10pm, end: 10am}", 24, "07 18:00:00"),
        (
            MONDAY,
            "days: 1, after: '2030-01-07 12:00', until: '1/9/2030 11:59pm'",
            200,
            "08 00:00:00, 09 00:00:00",
        ),
        (MONDAY, "seconds: 1, enabled: false", 1, ""),
        ("2030-03-10 00:00", "cron: '30 2 * * *'", 30, "10 03:00:00, 11 02:30:00"),
        ("2030-03-10 00:00", "when: 2:30am", 30, "10 03:30:00, 11 02:30:00"),
        ("2030-03-10 01:00", "hours: 1", 2, "10 01:00:00, 10 03:00:00"),
        ("2030-11-03 00:00", "cron: '30 1 * * *'", 30, "03 01:30:00, 04 01:30:00"),
        ("2030-11-03 00:00", "when: 1:30am", 30, "03 01:30:00, 04 01:30:00"),
        ("2030-11-03 00:00", "cron: '30 * * * *'", 3, "03 00:30:00, 03 01:30:00, 03 01:30:00"),
    ] {
        assert_eq!(Bench::new(start, keys).run(hours * HOUR), expected, "{keys}");
    }
}

#[test]
fn a_suspend_brings_no_burst() {
    for (keys, expected) in [
        ("minutes: 40", "07 10:10:00, 07 10:50:00"),
        ("cron: '0 * * * *'", "07 10:10:00, 07 11:00:00"),
        ("when: [3am, 4am, 11am]", "07 11:00:00"),
    ] {
        let mut bench = Bench::new("2030-01-07 00:00", keys);
        bench.run(600);
        bench.suspend(Duration::from_secs(10 * HOUR));
        assert_eq!(bench.run(HOUR), expected, "{keys}");
    }
}

#[test]
fn a_clock_that_is_set_runs_nothing_twice() {
    for (keys, hours, expected) in [
        ("cron: '30 * * * *'", -1, "07 13:30:00"),
        ("when: 12:30pm", -1, ""),
        ("minutes: 100", -1, "07 12:40:00"),
        ("minutes: 100", 24, "08 13:40:00"),
        ("cron: '30 * * * *'", -24, "06 13:30:00, 06 14:30:00"),
        ("when: ['2030-01-07 12:30', '2031-01-01']", -4, ""),
    ] {
        let mut bench = Bench::new("2030-01-07 12:00", keys);
        assert_ne!(bench.run(HOUR), "");
        bench.set_clock(hours * 3600);
        let watched = if hours == -4 { 9 } else { 2 };
        assert_eq!(bench.run(watched * HOUR), expected, "{keys}");
    }
}

#[test]
fn only_a_changed_job_starts_afresh() {
    let mut bench = Bench::new("2030-01-07 00:00", "hours: 1");
    bench.run(600);
    bench.set("hours: 1, enabled: true");
    assert_eq!(bench.run(HOUR), "07 01:00:00");
    bench.set("hours: 1, enabled: false");
    assert_eq!(bench.timetable.wait(&bench.now), None);
    bench.set("hours: 1");
    assert_eq!(bench.run(2 * HOUR), "07 02:10:00");
    bench.set("hours: 2");
    assert_eq!(bench.run(HOUR), "07 03:10:00");
}

#[test]
fn a_fault_is_named_once() {
    for (keys, expected) in [
        ("returner: mysql", "the key 'returner' is not supported"),
        ("seconds: 0", "at least a second"),
        ("days: .inf", "`days` must be a number"),
        ("seconds: 5, cron: '* * * * *'", "`seconds` and `cron`"),
        ("cron: '61 * * * *'", "not a cron expression"),
        ("when: 17:00", "in quotes"),
        ("once: 5pm", "no date"),
        ("splay: {start: 9, end: 1}", "`splay`"),
        ("range: {start: 5pm}", "`start` and `end`"),
        ("kwargs: [1]", "`kwargs` must be a mapping"),
    ] {
        let mut bench = Bench::new("2030-01-07 00:00", "");
        let faults = bench.set(keys).concat();
        assert!(faults.contains(expected), "{keys}: {faults}");
        assert_eq!(bench.set(keys), [""; 0]);
    }
}

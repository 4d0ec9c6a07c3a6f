//! The work that each change does, in SQLite's own steps and rows.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use saltern_value::map;

use super::*;
use crate::jobs::store::FORMAT;

/// A store of the jobs 1 to `jobs`, to each of which all minions have returned `bytes`.
fn filled(jobs: i64, minions: usize, bytes: usize) -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch(FORMAT.schema).unwrap();
    db.execute_batch("BEGIN").unwrap();
    (1..=jobs).for_each(|jid| run_job(&db, Jid(jid), minions, bytes));
    db
}

fn run_job(db: &Connection, jid: Jid, minions: usize, bytes: usize) {
    let ids = (0..minions).map(|number| format!("m{number}"));
    let targets = ids.clone().map(|id| (id, Status::Sent)).collect();
    add_job(db, &NewJob { jid, load: Map::new(), targets }).unwrap();
    for id in ids {
        let fields = map! { "return" => "x".repeat(bytes) };
        let new = NewReturn { jid, id, fields, unbidden: None, is_kept: true };
        assert_eq!(add_return(db, &new), Ok(Receipt::First));
    }
}

fn rows(db: &Connection) -> [i64; 3] {
    ["jobs", "targets", "returns"].map(|table| {
        db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    })
}

thread_local! {
    static INSTRUCTIONS: Cell<u64> = const { Cell::new(0) };
}

fn count_instructions(db: &Connection) {
    extern "C" fn tick(_: *mut c_void) -> c_int {
        INSTRUCTIONS.set(INSTRUCTIONS.get() + 1);
        0
    }
    // SAFETY: the connection is open, and the handler uses neither it nor the pointer.
    unsafe {
        rusqlite::ffi::sqlite3_progress_handler(db.handle(), 1, Some(tick), std::ptr::null_mut())
    }
}

fn all_before(before: i64) -> Expiry {
    Expiry { after: Jid(0), before: Jid(before), awaited: Vec::new() }
}

#[test]
fn a_full_store_makes_no_change_slower() {
    let instructions = |jobs| {
        let db = filled(jobs, 20, 1);
        count_instructions(&db);
        let latest = latest_jid(&db).unwrap().unwrap();
        lose(&db, &(vec!["m1".into()], latest)).unwrap();
        assert_eq!(debtors(&db, &()), Ok(Vec::new()));
        set_running(&db, &vec![(latest, "m1".into())]).unwrap();
        run_job(&db, Jid(jobs + 1), 20, 1);
        assert_eq!(expire(&db, &all_before(2)), Ok(None));
        INSTRUCTIONS.take()
    };
    let (few, many) = (instructions(3), instructions(100));
    assert!((few..few + few / 10).contains(&many), "{few} instructions became {many}");
}

#[test]
fn a_large_job_expires_in_small_steps_and_is_never_seen_in_part() {
    for (minions, bytes, most_returns) in [(3000, 1, EXPIRY_STEP), (12, 2 << 20, 4)] {
        let db = filled(1, minions, bytes);
        run_job(&db, Jid(2), 1, 1);
        // Each step starts from the beginning, as after a restart.
        for step in 0.. {
            let [_, targets, returns] = rows(&db);
            let rest = expire(&db, &all_before(2)).unwrap();
            let [jobs, targets_left, returns_left] = rows(&db);
            assert!(jobs == 1 && step < 10);
            assert!(returns - returns_left <= most_returns);
            assert!(targets - targets_left <= EXPIRY_STEP);
            if rest.is_none() {
                break;
            }
        }
        assert_eq!(rows(&db), [1, 1, 1]);
    }
}

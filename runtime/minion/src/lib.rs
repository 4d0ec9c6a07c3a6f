//! The minion: takes jobs from a master, runs them, and sees that their returns arrive.
//!
//! It knows nothing of the master's code, of command lines or of package repositories.

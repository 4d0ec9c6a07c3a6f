//! Counts the memory that each thread takes, so that work done in the host can have a limit,
//! and estimates what a value takes, so that a queue can.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use saltern_value::{Map, Value};

thread_local! {
    static BALANCE: Cell<isize> = const { Cell::new(0) };
}

/// About how much memory a value takes.
pub fn footprint(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::List(items) => items.iter().map(footprint).sum(),
            Value::Map(map) => footprint_of_entries(map),
            Value::Str(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
}

pub fn footprint_of_entries(map: &Map) -> usize {
    map.iter().map(|(key, value)| footprint(key) + footprint(value)).sum()
}

/// The bytes that this thread has allocated, less those that it has freed. Only the difference
/// between two readings means anything, and it is 0 unless the program's allocator is [`Counted`].
#[inline]
pub fn balance() -> isize {
    BALANCE.get()
}

/// An allocator that keeps each thread's [`balance`].
pub struct Counted<A>(pub A);

#[inline(always)]
fn counted(block: *mut u8, bytes: isize) -> *mut u8 {
    if !block.is_null() {
        BALANCE.set(BALANCE.get().wrapping_add(bytes));
    }
    block
}

// SAFETY: every call is passed on unchanged, and counting neither allocates nor panics.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counted<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        counted(unsafe { self.0.alloc(layout) }, layout.size() as isize)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        counted(unsafe { self.0.alloc_zeroed(layout) }, layout.size() as isize)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size as isize - layout.size() as isize;
        // SAFETY: the caller's promise.
        counted(unsafe { self.0.realloc(block, layout, size) }, growth)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(counted(block, -(layout.size() as isize)), layout) }
    }
}

//! Which copies of arrays are removed.

use super::optimised_alike;

const DWORDS: u32 = 18;
const MEMORY: &str = "buffer0; buffer1 readonly; buffer2; var0 18; var1 18; var2 18; var3 36";

/// Reads a whole array, by `read` of each index, and stores it to the variable `to` from the index `start` up.
fn fill(name: &str, read: impl Fn(u32) -> String, to: &str, start: u32) -> String {
    let loads = (0..DWORDS).map(|index| format!("%{name}{index} = {}\n", read(index)));
    loads.chain((0..DWORDS).map(|index| format!("store {to} {}, %{name}{index}\n", start + index))).collect()
}

fn copy(from: &str, to: &str) -> String {
    fill(&format!("{from}_{to}_"), |index| format!("load {from} {index}"), to, 0)
}

/// Writes out an element at an index that differs by lane, and is past the end in some.
fn look_up(array: &str) -> String {
    format!("%k{array} = imul %id, 3; %x{array} = load {array} %k{array}; atomic.add buffer0 %at, %x{array}\n")
}

fn repeated(hint: &str, count: u32, body: &str) -> String {
    format!(
        "loop {hint} (%i = 0) {{ %done = uge %i, {count}; if %done {{ break }}
            {body}; %next = iadd %i, 1; continue %next
        }}\n"
    )
}

/// How many arrays are left in scratch memory. `var0` and `var3` start out there, with values that differ.
fn arrays_left(statements: &str) -> usize {
    let start =
        "%far = imul %id, 5; store var0 %id, %far; store var0 %far, %at; store var3 %far, %at; store var0 7, %id";
    let text = optimised_alike(MEMORY, &format!("{start}; {statements}"));
    text.lines().filter(|line| line.starts_with("var")).count()
}

#[test]
fn a_copy_that_is_only_read_goes() {
    let call = copy("var0", "var1") + &look_up("var1");
    let nested = copy("var0", "var1") + &copy("var1", "var2") + &look_up("var2");
    let row = fill("row", |index| format!("load var3 {}", index + 9), "var1", 0) + &look_up("var1");
    for statements in [&call, &nested, &row] {
        assert_eq!(arrays_left(&(statements.clone() + &look_up("var0"))), 1 + usize::from(*statements == row));
        assert_eq!(arrays_left(&repeated("no_unroll", 3, statements)), 1);
    }
}

#[test]
fn tables_and_buffers_are_read_in_place() {
    let table = fill("t", |index| format!("iadd {}, 1", index * index), "var1", 0);
    let padded = fill("p", |index| format!("load buffer1 {}", 8 + index / 3 * 16 + index % 3 * 4), "var1", 0);
    for source in [table, padded] {
        assert_eq!(arrays_left(&(source.clone() + &look_up("var1"))), 0);
        assert_eq!(arrays_left(&repeated("no_unroll", 3, &(source + &look_up("var1")))), 0);
    }
}

#[test]
fn a_copy_stays_if_its_source_changes_before_it_is_read() {
    let (start, change, read) = (copy("var0", "var1"), "store var0 %id, 77\n", look_up("var1"));
    let end = look_up("var0");
    assert_eq!(arrays_left(&format!("{start}{change}{read}{end}")), 2);
    assert_eq!(arrays_left(&format!("{start}{}{end}", repeated("no_unroll", 3, &format!("{read}{change}")))), 2);
    assert_eq!(arrays_left(&format!("{start}{read}{change}{end}")), 1);
    let buffer = fill("b", |index| format!("load buffer2 {}", 4 * index), "var1", 0);
    assert_eq!(arrays_left(&format!("{buffer}{read}")), 0);
    for change in ["store buffer2 %at, 77", "barrier"] {
        assert_eq!(arrays_left(&format!("{buffer}{change}; {read}")), 1);
    }
    assert_eq!(arrays_left(&format!("{}{read}", buffer.replace("load", "volatile load"))), 1);
}

#[test]
fn a_copy_that_is_written_back_lives_in_its_source() {
    let call = |inside: &str| {
        let body = format!("{}store var1 %i, %id; {inside}\n{}", copy("var0", "var1"), copy("var1", "var0"));
        repeated("no_unroll", 5, &body) + &look_up("var0")
    };
    assert_eq!(arrays_left(&call("")), 1);
    assert_eq!(arrays_left(&call("%old = load var0 %i; atomic.add buffer2 %at, %old")), 2);
    assert_eq!(arrays_left(&call("%early = ieq %i, %id; if %early { break }")), 2);
    let row = fill("in", |index| format!("load var3 {}", index + 9), "var1", 0)
        + "%wide = imul %i, 7; store var1 %wide, %id\n"
        + &fill("out", |index| format!("load var1 {index}"), "var3", 9);
    assert_eq!(arrays_left(&(repeated("no_unroll", 5, &row) + &look_up("var3"))), 1);
}

#[test]
fn a_changed_copy_takes_over_a_source_that_is_finished_with() {
    let call = copy("var0", "var1") + "store var1 %at, 5\n" + &look_up("var1");
    assert_eq!(arrays_left(&call), 1);
    assert_eq!(arrays_left(&repeated("no_unroll", 3, &call.replace("%at, 5", "%i, 5"))), 2);
}

#[test]
fn copies_do_not_count_against_unrolling() {
    let put = format!("{}store var2 %i, %id\n{}", copy("var1", "var2"), copy("var2", "var1"));
    let text = repeated("unroll", 600, &put) + "%last = load var1 17; store buffer0 %at, %last";
    assert!(!optimised_alike(MEMORY, &text).contains("loop"));
}

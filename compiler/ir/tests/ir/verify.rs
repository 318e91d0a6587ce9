use genlab_ir::{Shader, verify};

#[test]
fn each_broken_rule_is_named() {
    for (text, problem) in [
        ("%0 = not %0", "%0 is not defined before this use"),
        ("if 1 { %0 = not 1 }; %1 = not %0", "%0 is used outside the region that defines it"),
        ("loop (%0 = 0) { break }; %1 = not %0", "%0 is used outside the region that defines it"),
        ("%0 = loop { break %0 }", "%0 is not defined before this use"),
        ("if 1 { %0 = not 1 } else { %0 = not 2 }", "%0 is defined twice"),
        ("%0 = iadd 1", "has 1 operands, but needs 2"),
        ("%0, %1 = load.byte shared 0", "has 2 results, but needs 1"),
        ("store shared 0", "has 1 operands, but needs 2 to 5"),
        ("%0 = if 1 { yield 1 }", "has 0 operands, but needs 1"),
        ("loop (%0 = 0) { continue }", "has 0 operands, but needs 1"),
        ("loop { barrier }", "a loop's body must end in `break` or `continue`"),
        ("if 1 { break }", "is outside every loop"),
        ("%0 = load buffer0 0", "buffer0 is not declared"),
        ("%0 = load var0 0", "var0 is not declared"),
        ("buffer0 readonly; store buffer0 0, 0", "buffer0 is read-only"),
        ("atomic.add constant 0, 1", "constant is read-only"),
        ("image0; image_store image0 0, 0, 1, 2, 3, 4", "image0 is not a storage image"),
        ("image0 3d; %0, %1, %2, %3 = fetch image0 0, 0, 0", "has 3 operands, but needs 4"),
        ("var0 0", "the variable is empty"),
        ("compute 4 0", "the workgroup is empty"),
    ] {
        assert_eq!(verify(&text.parse().unwrap()).unwrap_err().problem, problem, "{text}");
    }
}

#[test]
fn values_stay_below_the_count() {
    let shader = Shader { value_count: 1, ..crate::shader("%1 = not 0") };
    assert_eq!(verify(&shader).unwrap_err().to_string(), "`%1 = not 0`: %1 is not below the value count, 1");
}

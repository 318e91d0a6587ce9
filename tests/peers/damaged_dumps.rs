//! What `genlab exec` says of Mesa's code once it is damaged. It needs no outside tool.

use genlab_isa::{Condition, Destination, Flag, GEN9, Instruction, Opcode, Source, Type, encode_uncompacted};

use crate::tools::{Folder, GENLAB};

const DUMP: &str = include_str!("../../simulator/tests/mesa/phi_swap_lost_copy.comp.simd8.json");
const CODE: &[u8] = include_bytes!("../../simulator/tests/mesa/phi_swap_lost_copy.comp.simd8.bin");

#[test]
fn only_valid_code_is_called_unsupported() {
    let folder = Folder::new();
    folder.write("k.json", DUMP);
    let before_the_code = |first: &[u8]| [first, CODE].concat();
    let alu = |opcode, ty| {
        let sources = [Source::grf(1, ty); 2];
        let instruction = Instruction::alu(opcode, 8, Destination::grf(9, ty), &sources[..opcode.source_count()]);
        let condition = (opcode == Opcode::Cmpn).then_some(Condition::Eq);
        before_the_code(
            &encode_uncompacted(&[Instruction { condition, flag: Flag::F0_0, ..instruction }], &GEN9).unwrap(),
        )
    };
    for (code, status, cause) in [
        (CODE[..CODE.len() - 3].to_vec(), "invalid-input", "cut short"),
        (CODE[..CODE.len() - 16].to_vec(), "invalid-input", "past the end of the code"),
        (before_the_code(&11_u128.to_le_bytes()), "invalid-input", "reserved opcode 11"),
        (before_the_code(&33_u128.to_le_bytes()), "unsupported", "does not model `brd`"),
        (alu(Opcode::MathSin, Type::D), "invalid-input", "integer or float"),
        (alu(Opcode::Cmpn, Type::F), "unsupported", "does not model `cmpn`"),
    ] {
        folder.write("k.bin", code);
        let output = folder.attempt(GENLAB, "exec k.json --buffer 0.0=zero:4096 --buffer 0.1=zero:4096 --out out");
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(message.contains(&format!("k.json: {status}: ")) && message.contains(cause), "{cause}: {message}");
    }
}

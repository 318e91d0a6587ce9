//! The built-in kernels compute what they say, by plain definitions and published test vectors.

use std::f64::consts::TAU;

use genlab_ir::interpret;
use genlab_semantics::{Binding, Buffer, Workload};
use genlab_workloads::STEP_LIMIT;

/// Runs a kernel on buffers at bindings 0, 1, ..., and gives them back.
fn run(name: &str, groups: [u32; 3], buffers: &[&[u32]]) -> Vec<Vec<u32>> {
    let shader = crate::built_in(name);
    let bind = |(at, dwords): (u32, &&[u32])| (Binding::new(0, at), Buffer::from_dwords(dwords.iter().copied()));
    let mut workload = Workload { groups, ..Workload::default() };
    workload.resources.buffers = (0..).zip(buffers).map(bind).collect();
    let after = interpret(&shader, &workload, 16, STEP_LIMIT).unwrap().resources.buffers;
    after
        .values()
        .map(|buffer| buffer.bytes().as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect())
        .collect()
}

fn noise(length: usize, seed: u32) -> Vec<u32> {
    std::iter::successors(Some(seed), |x| Some(x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)))
        .skip(1)
        .take(length)
        .collect()
}

/// Small whole numbers, whose sums of products are exact.
fn floats(length: usize, seed: u32) -> Vec<u32> {
    noise(length, seed).iter().map(|bits| ((bits >> 28) as f32 - 8.0).to_bits()).collect()
}

fn number(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

fn assert_close(found: &[u32], expected: impl Iterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.collect();
    assert_eq!(found.len(), expected.len());
    for (index, (&found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((number(found) - expected).abs() <= tolerance, "at {index}: {} against {expected}", number(found));
    }
}

#[test]
fn both_matrix_products_are_exact() {
    let (rows, columns, depth) = (40, 72, 12);
    let (a, b, c) = (floats(rows * depth, 1), floats(depth * columns, 2), vec![0; rows * columns]);
    let product = |row_stride: usize, depth_stride: usize| {
        let (a, b) = (&a, &b);
        (0..rows * columns).map(move |at| {
            let term =
                |k| number(a[at / columns * row_stride + k * depth_stride]) * number(b[k * columns + at % columns]);
            (0..depth).map(term).sum()
        })
    };
    assert_close(&run("matmul_4x4.wgsl", [3, 2, 1], &[&[10, 18, 3], &a, &b, &c])[3], product(depth, 1), 0.0);
    assert_close(&run("matmul_8x8.wgsl", [2, 1, 1], &[&[5, 9, 12], &a, &b, &c])[3], product(1, rows), 0.0);
}

#[test]
fn the_convolution_is_exact() {
    let (width, height) = (10, 6);
    let (weights, source) = (floats(25 * 16, 3), floats(4 * width * height, 4));
    let layer = [&[width as u32, height as u32, 0, 0][..], &[1.0f32.to_bits(); 4]].concat();
    let expected = (0..source.len()).map(|at| {
        let term = |tap: usize| {
            let x = (at / 4 % width + tap / 4 % 5).saturating_sub(2).min(width - 1);
            let y = (at / 4 / width + tap / 20).saturating_sub(2).min(height - 1);
            number(weights[4 * tap + at % 4]) * number(source[4 * (y * width + x) + tap % 4])
        };
        (1.0 + (0..100).map(term).sum::<f64>()).max(0.0)
    });
    assert_close(&run("conv2d_5x5.wgsl", [1; 3], &[&layer, &weights, &source, &source])[3], expected, 0.0);
}

#[test]
fn the_fft_is_the_discrete_fourier_transform() {
    let signal = floats(4 * 512, 5);
    let expected = (0..signal.len()).map(|at| {
        let term = |n: usize| {
            let [real, imaginary] = [0, 1].map(|part| number(signal[at / 512 * 512 + 2 * n + part]));
            let (sin, cos) = (-TAU * (n * (at % 512 / 2)) as f64 / 256.0).sin_cos();
            [real * cos - imaginary * sin, real * sin + imaginary * cos][at % 2]
        };
        (0..256).map(term).sum()
    });
    assert_close(&run("fft_radix16.comp", [1; 3], &[&signal, &signal])[1], expected, 1e-3);
}

#[test]
fn sha256_hashes_abc() {
    let mut block = [0; 16];
    (block[0], block[15]) = (0x6162_6380, 24);
    let digest = [0xba7816bf, 0x8f01cfea, 0x414140de, 0x5dae2223, 0xb00361a3, 0x96177a9c, 0xb410ff61, 0xf20015ad];
    assert_eq!(run("sha256.wgsl", [1; 3], &[&[1, 1], &block, &[0; 8]])[2], digest);
}

#[test]
fn keccak_gives_turboshake128_of_the_empty_message() {
    let mut states = vec![0; 2 * 25 * 64];
    (states[0], states[2 * 20 * 64 + 1]) = (0x1f, 0x8000_0000);
    let states = &run("keccak.comp", [1; 3], &[&states])[0];
    let start = [states[0], states[1], states[128], states[129]].map(u32::swap_bytes);
    assert_eq!(start, [0x1e415f1c, 0x5983aff2, 0x16921727, 0x7d17bb53]);
}

#[test]
fn the_scan_sums_each_block() {
    let items = noise(2 * 2048, 6);
    let mut sums = items.clone();
    (0..sums.len()).filter(|at| at % 2048 != 0).for_each(|at| sums[at] = sums[at].wrapping_add(sums[at - 1]));
    let after = run("prefix_scan.wgsl", [2, 1, 1], &[&items, &items, &[0; 2]]);
    assert_eq!((&after[1], &after[2]), (&sums, &vec![sums[2047], sums[4095]]));
}

#[test]
fn the_histogram_counts_every_byte() {
    let words = noise(1000, 7);
    let mut bins = vec![0; 256];
    words.iter().flat_map(|word| word.to_le_bytes()).for_each(|byte| bins[usize::from(byte)] += 1);
    assert_eq!(run("histogram.wgsl", [3, 1, 1], &[&words, &[0; 256]])[1], bins);
}

//! A kernel in Rust. A panic, such as for an index out of bounds, ends its work-item.
//!
//!   rustup target add nvptx64-nvidia-cuda --toolchain nightly
//!   rustc +nightly --target nvptx64-nvidia-cuda --crate-type lib --edition 2021 -O --emit llvm-bc gather.rs
//!   spirula compile gather.bc --target vulkan -o gather.spv
//!   spirula run gather.spv --groups 2 --local 32 rows.npy u32:10 picks.npy sums.npy -o 3=sums.npy
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};
use core::slice;

/// Sums the squares in the row that each work-item picks.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn gather(
    rows: *const [f32; 4],
    count: u32,
    picks: *const u32,
    sums: *mut f32,
) {
    let i = (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize;
    let rows = slice::from_raw_parts(rows, count as usize);
    *sums.add(i) = rows[*picks.add(i) as usize].iter().map(|x| x * x).sum();
}

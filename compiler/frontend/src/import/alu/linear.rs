//! Linear algebra, as plain products and sums that the optimiser may fuse.

use genlab_ir::Operand;
use spirv::Op;

use crate::binary::{Id, Instruction};
use crate::builder::{Builder, ZERO, float};
use crate::error::{Result, invalid, require};
use crate::import::types::{Class, Kind};
use crate::import::values::Context;

/// Floats, column after column.
pub struct Matrix {
    rows: usize,
    scalars: Vec<Operand>,
}

impl Matrix {
    fn columns(&self) -> usize {
        self.scalars.len() / self.rows
    }

    fn transposed(&self) -> Matrix {
        let rows = (0..self.rows).flat_map(|row| self.scalars[row..].iter().step_by(self.rows));
        Matrix { rows: self.columns(), scalars: rows.copied().collect() }
    }

    fn times(&self, b: &Builder, right: &Matrix) -> Result<Vec<Operand>> {
        require(self.columns() == right.rows, "the sizes of the operands do not agree")?;
        let rows = self.transposed();
        let columns = right.scalars.chunks(right.rows);
        Ok(columns.flat_map(|column| rows.scalars.chunks(rows.rows).map(|row| dot(b, row, column))).collect())
    }

    /// The determinant of what is left without one row and one column, signed by their places.
    fn cofactor(&self, b: &Builder, row: usize, column: usize) -> Operand {
        let kept = self.scalars.iter().enumerate().filter(|(at, _)| at % self.rows != row && at / self.rows != column);
        let minor = Matrix { rows: self.rows - 1, scalars: kept.map(|(_, &scalar)| scalar).collect() }.determinant(b);
        if (row + column).is_multiple_of(2) { minor } else { b.fneg(minor) }
    }

    /// Laplace's expansion along the first column.
    pub fn determinant(&self, b: &Builder) -> Operand {
        if let [only] = self.scalars[..] {
            return only;
        }
        let cofactors: Vec<Operand> = (0..self.rows).map(|row| self.cofactor(b, row, 0)).collect();
        dot(b, &self.scalars[..self.rows], &cofactors)
    }

    /// The transposed cofactors over the determinant.
    pub fn inverse(&self, b: &Builder) -> Vec<Operand> {
        let scale = b.rcp(self.determinant(b));
        (0..self.scalars.len()).map(|at| b.fmul(self.cofactor(b, at / self.rows, at % self.rows), scale)).collect()
    }
}

/// The scalars of the result, if the instruction is of this family.
pub fn lower(cx: &Context, inst: &Instruction) -> Result<Option<Vec<Operand>>> {
    let b = cx.builder;
    let operand = |index| matrix(cx, inst.word(index)?);
    let scalars = match inst.op {
        Op::VectorTimesScalar | Op::MatrixTimesScalar => {
            scaled(b, &operand(0)?.scalars, cx.scalar(inst.word(1)?, Class::Float)?)
        }
        Op::Dot | Op::VectorTimesMatrix => operand(0)?.transposed().times(b, &operand(1)?)?,
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => operand(0)?.times(b, &operand(1)?)?,
        Op::OuterProduct => operand(0)?.times(b, &operand(1)?.transposed())?,
        Op::Transpose => operand(0)?.transposed().scalars,
        _ => return Ok(None),
    };
    cx.expect_float_result(inst).map(|()| Some(scalars))
}

/// A matrix, or a vector as one column.
fn matrix(cx: &Context, id: Id) -> Result<Matrix> {
    let data = cx.data(id)?;
    let rows = match &data.ty.kind {
        Kind::Matrix(column, _) => column.scalars as usize,
        _ if data.ty.class() == Some(Class::Float) => data.scalars.len(),
        _ => return Err(invalid(format!("%{id} is not a vector or matrix of floats"))),
    };
    Ok(Matrix { rows, scalars: data.scalars.to_vec() })
}

pub fn square_matrix(cx: &Context, id: Id) -> Result<Matrix> {
    let matrix = matrix(cx, id)?;
    require(matrix.rows > 1 && matrix.rows == matrix.columns(), "the matrix is not square").map(|()| matrix)
}

pub fn dot(b: &Builder, x: &[Operand], y: &[Operand]) -> Operand {
    x.iter().zip(y).map(|(&x, &y)| b.fmul(x, y)).reduce(|sum, product| b.fadd(sum, product)).unwrap_or(ZERO)
}

fn scaled(b: &Builder, x: &[Operand], factor: Operand) -> Vec<Operand> {
    x.iter().map(|&x| b.fmul(x, factor)).collect()
}

pub fn difference(b: &Builder, x: &[Operand], y: &[Operand]) -> Vec<Operand> {
    x.iter().zip(y).map(|(&x, &y)| b.fsub(x, y)).collect()
}

pub fn length(b: &Builder, x: &[Operand]) -> Operand {
    if let [only] = *x { b.fabs(only) } else { b.sqrt(dot(b, x, x)) }
}

pub fn normalize(b: &Builder, x: &[Operand]) -> Vec<Operand> {
    scaled(b, x, b.op(genlab_ir::semantics::Op::Rsq, &[dot(b, x, x)]))
}

pub fn cross(b: &Builder, x: &[Operand], y: &[Operand]) -> Result<Vec<Operand>> {
    require(x.len() == 3, "the vectors do not have three components")?;
    Ok([(1, 2), (2, 0), (0, 1)].map(|(i, j)| b.fsub(b.fmul(x[i], y[j]), b.fmul(x[j], y[i]))).to_vec())
}

pub fn face_forward(b: &Builder, normal: &[Operand], incident: &[Operand], reference: &[Operand]) -> Vec<Operand> {
    let faces = b.flt(dot(b, reference, incident), float(0.0));
    normal.iter().map(|&component| b.select(faces, component, b.fneg(component))).collect()
}

pub fn reflect(b: &Builder, incident: &[Operand], normal: &[Operand]) -> Vec<Operand> {
    difference(b, incident, &scaled(b, normal, b.fmul(dot(b, normal, incident), float(2.0))))
}

pub fn refract(b: &Builder, incident: &[Operand], normal: &[Operand], ratio: Operand) -> Vec<Operand> {
    let (cosine, one) = (dot(b, normal, incident), float(1.0));
    let square = b.fsub(one, b.fmul(b.fmul(ratio, ratio), b.fsub(one, b.fmul(cosine, cosine))));
    let along_normal = scaled(b, normal, b.fadd(b.fmul(ratio, cosine), b.sqrt(square)));
    let reflects = b.flt(square, float(0.0));
    difference(b, &scaled(b, incident, ratio), &along_normal).into_iter().map(|x| b.select(reflects, ZERO, x)).collect()
}

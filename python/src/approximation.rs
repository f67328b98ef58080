//! The class `Approximation`.

use nqueens_lib::Magnitude;
use pyo3::prelude::*;
use pyo3::types::PyInt;

/// About how many solutions a board has. The numbers are ints, since they outgrow floats.
#[pyclass(module = "nqueens", frozen)]
pub(crate) struct Approximation(pub nqueens_lib::Approximation);

fn int(py: Python<'_>, magnitude: Magnitude) -> PyResult<Bound<'_, PyAny>> {
    py.get_type::<PyInt>().call1((magnitude.digits(),))
}

#[pymethods]
impl Approximation {
    #[getter]
    fn estimate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        int(py, self.0.estimate)
    }

    /// The low end of the 95% interval. None if too few samples found solutions.
    #[getter]
    fn low<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.interval.map(|[low, _]| int(py, low)).transpose()
    }

    /// Its high end.
    #[getter]
    fn high<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.interval.map(|[_, high]| int(py, high)).transpose()
    }

    /// Whether the board was small enough to search whole.
    #[getter]
    fn exact(&self) -> bool {
        self.0.is_exact
    }

    #[getter]
    fn samples(&self) -> u64 {
        self.0.samples
    }

    fn __repr__(&self) -> String {
        format!("<Approximation {}>", self.0)
    }
}

//! The CPU's name, for audit files.

/// As Linux names it. Arm CPUs have only their maker's and their part's numbers, and other systems give the architecture.
pub fn cpu_model() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |wanted| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.trim() == wanted).map(|(_, value)| value.trim())
    };
    let numbers = || [Some(std::env::consts::ARCH), field("CPU implementer"), field("CPU part")].into_iter().flatten();
    let model = field("model name").map_or_else(|| Vec::from_iter(numbers()).join(" "), str::to_owned);
    model.chars().filter(|character| character.is_ascii() && !character.is_control()).take(100).collect()
}

mark: "!"

echo "half written" > results/loud.txt
echo $$ > "$1/pid.draft" && mv "$1/pid.draft" "$1/pid"
for _ in $(seq 1200); do [ -e "$1/gate" ] && break; sleep 0.1; done
if [ -e "$1/broken" ]; then echo "The text is too quiet."; exit 1; fi
{ tr a-z A-Z < inputs/text.txt; echo "$2"; } > results/loud.txt

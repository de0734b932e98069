receivers:
  mqtt2otel:
    metrics:
      - name: by_path
        topics: ["plant/{mill}/xml"]
        decode: {format: xml}
        for_each: 'data["Report"]["Reading"]'
        timestamp: {value: 'data["Report"]["@time"]'}
        items:
          - {name_from: 'element.value["@name"]', unit_from: 'element.value["@unit"]', value: 'element.value["#text"]'}
      - name: by_xpath
        topics: ["plant/{mill}/xml"]
        decode: {format: xml}
        items:
          - {name: xpath.load, value: 'XPath("//Reading[@name=''load'']")'}
